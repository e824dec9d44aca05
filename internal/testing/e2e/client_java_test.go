package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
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
