package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

const springFolder = "internal/testing/e2e/testdata/spring/"

// TestSpringCallers reads the old servers' routes with Spring's own clients.
func TestSpringCallers(t *testing.T) {
	t.Parallel()
	testserver.Program(t, "javac") // without it java cannot run a source file
	java, classPath := testserver.Program(t, "java"), springClassPath(t)
	m := newMachine(t)
	next := int64(1<<53 + 1) // a reader that went through a double would round these
	m.Must("keys", "create", "order", "--start", fmt.Sprint(next))
	s, guarded := m.Serve("--layout", "leaf"), m.Serve("--token", "secret")

	var calls, patterns []string
	expect := func(call, pattern string) { calls, patterns = append(calls, call), append(patterns, pattern) }
	readers := []string{"RestClient.get String "} // it sends no Accept, so not even Leaf's reply can be read as a number
	for _, way := range []string{"RestTemplate.get", "RestTemplate.post", "RestClient.getJSON", "RestClient.postJSON"} {
		readers = append(readers, way+" Long ", way+" long ", way+" String ")
		expect(way+" Map "+s.URL+"/decodeSnowflakeId?snowflakeId=1256557484213448722", `\{workerId=619, sequenceId=18, timestamp=1588421624602\(.*\)\}`)
	}
	for _, reader := range readers {
		for _, path := range []string{"/api/segment/get/order", "/snowflake/seg/order"} {
			expect(reader+s.URL+path, fmt.Sprint(next))
			next++
		}
		expect(reader+s.URL+"/api/snowflake/get/any", `\d{19}`)
		expect(reader+s.URL+"/snowflake/snow", `\d{19}`)
		expect(reader+s.URL+"/api/segment/get/absent", `NotFound \{.*"code":"unknown_key".*`)
		expect(reader+guarded.URL+"/api/segment/get/order", `Unauthorized .*`)
	}

	source := m.WriteFile("Caller.java", repositoryFile(t, springFolder+"Caller.java"))
	r := m.Finish(m.Program(java, slices.Concat([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath, source}, calls)...))
	lines := strings.Split(strings.TrimSpace(r.Stdout), "\n")
	if r.Code != 0 || len(lines) != len(calls) {
		t.Fatalf("want %d lines: %v", len(calls), r)
	}
	for i, line := range lines {
		if !regexp.MustCompile(`^` + patterns[i] + `\r?$`).MatchString(line) {
			t.Errorf("%s: got %s, want %s", calls[i], line, patterns[i])
		}
	}
}

func TestSpringDataRedis(t *testing.T) {
	t.Parallel()
	javac, java, classPath := testserver.Program(t, "javac"), testserver.Program(t, "java"), springClassPath(t)
	m, keys := newMachineWithKeys(t)
	addKey(t, keys, "order:", segment.Spec{Family: true})
	addKey(t, keys, "invoice", segment.Spec{Ordered: true})
	s := m.Serve("--token", "secret")

	source := m.WriteFile("RedisRecipes.java", repositoryFile(t, springFolder+"RedisRecipes.java"))
	if r := m.Finish(m.Program(javac, "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror", "-cp", classPath, "-d", m.Home, source)); r.Code != 0 {
		t.Fatal(r)
	}
	r := m.Finish(m.Program(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath+string(filepath.ListSeparator)+m.Home,
		"RedisRecipes", "127.0.0.1", respPort(s), "secret"))
	want := []string{
		`before: \[false, -2\]`,
		`expire the first: \[1, true\]`,
		`expire at: \[2, true\]`,
		`expire unless set: \[3, true\]`,
		`after: \[true, -1, -1\]`,
		`pipeline: \[4, true\]`,
		`transaction: \[5, true\]`,
		`next day: 1`,
		`threads: \[200, 1, 200\]`,
		`RedisAtomicLong: ERR unknown command "SET": .*in place of RedisAtomicLong.*`,
		`RedisAtomicLong from 0: ERR unknown command "SET": a key is never set or reset.*`,
		`script: ERR Firn runs no scripts, so it has no "EVALSHA".*`,
		`set if absent: ERR unknown command "SET": .*`,
		`delete: ERR unknown command "DEL": .*`,
		`decrement: ERR unknown command "DECR": an ID is never given back.*`,
		`rate limiter: NOKEY .*`,
		`serialized key: ERR .*use StringRedisTemplate.*`,
		`unharmed: 6`,
	}
	if r.Code != 0 || !regexp.MustCompile(`\A`+strings.Join(want, `\r?\n`)+`\s*\z`).MatchString(r.Stdout) {
		t.Errorf("want\n%s\ngot\n%s\n%v", strings.Join(want, "\n"), r.Stdout, r)
	}
}

// askingMaven keeps two tests from filling Maven's folder at once.
var askingMaven sync.Mutex

// springClassPath asks Maven only once for each pom.xml, or again when a jar has gone.
func springClassPath(t *testing.T) string {
	t.Helper()
	askingMaven.Lock()
	defer askingMaven.Unlock()
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	kept := filepath.Join(cache, "firn-tests", fmt.Sprintf("spring-%.8x", sha256.Sum256([]byte(repositoryFile(t, springFolder+"pom.xml")))))
	read := func() (classPath string, whole bool) {
		text, _ := os.ReadFile(kept)
		return string(text), len(text) > 0 && !slices.ContainsFunc(filepath.SplitList(string(text)), func(jar string) bool {
			_, err := os.Stat(jar)
			return err != nil
		})
	}
	if classPath, whole := read(); whole {
		return classPath
	}
	out, err := exec.CommandContext(t.Context(), testserver.Program(t, "mvn"), "--batch-mode", "--quiet",
		"--file", filepath.Join(repository, springFolder, "pom.xml"), "dependency:build-classpath", "-Dmdep.outputFile="+kept).CombinedOutput()
	classPath, whole := read()
	if !whole {
		testserver.CannotRun(t, fmt.Sprintf("Spring is not installed, and Maven could not fetch it: %v\n%s", err, out))
	}
	return classPath
}
