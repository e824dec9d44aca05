package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

const (
	javaFolder  = "clients/java"
	javaPackage = "io/github/firn/firn"
)

// quickJVM saves most of the CPU that a short-lived JVM spends.
var quickJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

func init() { drivers["java"] = javaDriver }

func javaDriver(t *testing.T) []string {
	t.Helper()
	testserver.Program(t, "javac")
	java := testserver.Program(t, "java")
	classes, err := compileJavaDriver()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat([]string{java}, quickJVM, []string{"-cp", classes, "io.github.firn.firn.ScenarioDriver"})
}

// compileJavaDriver needs no Maven, since the core has no dependencies.
var compileJavaDriver = sync.OnceValues(func() (string, error) {
	core, classes := filepath.Join(repository, javaFolder, "firn", "src"), filepath.Join(buildDir, "java-driver")
	sources, err := filepath.Glob(filepath.Join(core, "main", "java", javaPackage, "*.java"))
	if err != nil {
		return "", err
	}
	args := append(sources, filepath.Join(core, "test", "java", javaPackage, "ScenarioDriver.java"))
	out, err := exec.Command("javac", append([]string{"-J" + quickJVM[0], "-encoding", "UTF-8", "-d", classes}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("javac: %w\n%s", err, out)
	}
	return classes, nil
})

// A javaClone is a copy of the client that has been installed as its README says.
type javaClone struct {
	root       string
	repository string // Maven's; it is the tests' own, so that no build of theirs reaches a user's projects
}

// usingJavaClone keeps two runs of Maven from filling one folder at once.
var usingJavaClone sync.Mutex

func (c javaClone) maven(folder string, env []string, args ...string) (string, error) {
	usingJavaClone.Lock()
	defer usingJavaClone.Unlock()
	options := strings.Join(quickJVM, " ")
	cmd := exec.Command("mvn", append([]string{"--batch-mode", "--no-transfer-progress", "-Dmaven.repo.local=" + c.repository, "-DargLine=" + options}, args...)...)
	cmd.Dir, cmd.SysProcAttr = folder, childAttributes()
	cmd.Env = slices.Concat(os.Environ(), env, []string{"MAVEN_OPTS=" + os.Getenv("MAVEN_OPTS") + " " + options})
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("mvn %s: %w\n%s", strings.Join(args, " "), err, abridge(string(out), 12_000))
	}
	return string(out), err
}

// requireMavenSuccess tells a registry that is out of reach from a build that fails.
func requireMavenSuccess(t *testing.T, err error) {
	t.Helper()
	if err != nil && strings.Contains(err.Error(), "Could not transfer artifact") {
		testserver.CannotRun(t, fmt.Sprintf("a Java library is not installed, and Maven could not fetch it: %v", err))
	} else if err != nil {
		t.Fatal(err)
	}
}

// javaReadmeBlock returns the first block of code in the README that starts with the text.
func javaReadmeBlock(start string) (string, error) {
	readme, err := os.ReadFile(filepath.Join(repository, javaFolder, "README.md"))
	if err != nil {
		return "", err
	}
	block := regexp.MustCompile("(?s)```\\w+\r?\n(" + regexp.QuoteMeta(start) + ".*?)```").FindSubmatch(readme)
	if block == nil {
		return "", fmt.Errorf("no block in the README starts with %q", start)
	}
	return string(block[1]), nil
}

// copyJavaSources leaves out what a build in the checkout has made.
func copyJavaSources(to string) error {
	return fs.WalkDir(os.DirFS(repository), "clients", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "target" || !strings.HasPrefix(path, javaFolder) && path != "clients"):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		}
		content, err := os.ReadFile(filepath.Join(repository, path))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, path), content, 0o600)
	})
}

var installJava = sync.OnceValues(func() (javaClone, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = buildDir
	}
	clone := javaClone{filepath.Join(buildDir, "java-clone"), filepath.Join(cache, "firn-tests", "maven")}
	command, err := javaReadmeBlock("mvn ")
	if err == nil {
		err = copyJavaSources(clone.root)
	}
	if err == nil {
		_, err = clone.maven(clone.root, nil, strings.Fields(command)[1:]...)
	}
	return clone, err
})

func installedJava(t *testing.T) javaClone {
	t.Helper()
	testserver.Program(t, "javac")
	testserver.Program(t, "mvn")
	clone, err := installJava()
	requireMavenSuccess(t, err)
	return clone
}

// TestJavaClientAndFrameworks runs the unit tests, and those of Spring Boot 3 and 4 with Hibernate, MyBatis-Plus and Jackson.
func TestJavaClientAndFrameworks(t *testing.T) {
	t.Parallel()
	clone := installedJava(t)
	postgres := testserver.Shared(t, testserver.Postgres)
	m := newMachine(t)
	m.Must("keys", "create", "invoice", "--start", fmt.Sprint(int64(1<<53+1)))
	const token = "a token for the tests"
	out, err := clone.maven(clone.root, []string{
		"FIRNTEST_SERVERS=" + m.Serve("--token", token, "--worker", "777").URL,
		"FIRNTEST_TOKEN=" + token,
		fmt.Sprintf("FIRNTEST_JDBC=jdbc:postgresql://%s/%s?user=postgres", postgres.Addr, postgres.Database(t).Name),
	}, "-f", javaFolder, "-Pframeworks", "--fail-at-end", "test")
	requireMavenSuccess(t, err)
	totals := regexp.MustCompile(`(?m)Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: \d+\r?$`).FindAllString(out, -1)
	if len(totals) != 3 {
		t.Fatalf("want the tests of the core, of Boot 3 and of Boot 4 in:\n%s", out)
	}
	t.Log(totals)
}

// javaExamplePOM has the plugins of the client's own build, so that Maven fetches nothing more.
const javaExamplePOM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies>%s</dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.16.0</version></plugin>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.5.0</version></plugin>
  </plugins></build>
</project>`

// TestJavaClientReadme builds the README's example in a new project, and runs it with nothing but the installed jar.
func TestJavaClientReadme(t *testing.T) {
	t.Parallel()
	clone, java, m := installedJava(t), testserver.Program(t, "java"), newMachine(t)
	block := func(start string) string {
		text, err := javaReadmeBlock(start)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	if err := os.MkdirAll(filepath.Join(m.Home, "src", "main", "java"), 0o700); err != nil {
		t.Fatal(err)
	}
	m.WriteFile("pom.xml", fmt.Sprintf(javaExamplePOM, block("<dependency>")))
	m.WriteFile("src/main/java/Example.java", block("import "))
	_, err := clone.maven(m.Home, nil, "compile")
	requireMavenSuccess(t, err)

	m.Must(strings.Fields(strings.ReplaceAll(block("firn keys "), "'", ""))[1:]...)
	version := regexp.MustCompile(`<version>(.*)</version>`).FindStringSubmatch(block("<dependency>"))[1]
	classPath := filepath.Join(m.Home, "target", "classes") + string(filepath.ListSeparator) +
		filepath.Join(clone.repository, javaPackage, version, "firn-"+version+".jar")
	r := m.Finish(m.With("FIRN_SERVERS="+m.Serve().URL).Program(java, slices.Concat(quickJVM, []string{"-cp", classPath, "Example"})...))
	if r.Code != 0 || !regexp.MustCompile(`\A\d{18,19} is from 2\S+Z\s+ORD-000001\s+ORD-000002\s+ORD-000003\s+\z`).MatchString(r.Stdout) {
		t.Error(r)
	}
}
