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
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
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

// springClassPath asks Maven only once for each pom.xml, or again when a jar has gone.
func springClassPath(t *testing.T) string {
	t.Helper()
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
