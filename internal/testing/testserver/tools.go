package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of a program that a test needs, such as "php" or
// "grpcurl". If it is not installed the test ends as [Missing] says.
func Program(t testing.TB, name string) string {
	t.Helper()
	found := installed(name)
	if len(found) == 0 {
		Missing(t, name)
	}
	return found[0]
}

// Missing is [CannotRun] for want of something that scripts/install-tools installs.
func Missing(t testing.TB, what string) {
	t.Helper()
	CannotRun(t, what+" is not installed (scripts/install-tools installs it)")
}

// CannotRun skips the test, or fails it when FIRNTEST_REQUIRE_TOOLS is 1.
func CannotRun(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("FIRNTEST_REQUIRE_TOOLS") == "1" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// installed lists the copies of a program, the preferred one first: those in
// the given folders, in the tools folder, on PATH, and where Debian keeps
// servers out of an ordinary user's PATH.
func installed(name string, folders ...string) []string {
	var found []string
	look := func(file string) {
		if path, err := exec.LookPath(file); err == nil {
			found = append(found, path)
		}
	}
	for _, folder := range folders {
		look(filepath.Join(folder, name))
	}
	// MySQL's package brings its own protoc and openssl, which are not the ones wanted.
	if name == "mysqld" || name == "grpcurl" || name == "golangci-lint" {
		look(filepath.Join(toolsFolder(), "bin", name))
	}
	look(name)
	look(filepath.Join("/usr/sbin", name))
	return found
}

// toolsFolder is where scripts/install-tools puts programs from conda-forge.
func toolsFolder() string {
	if folder := os.Getenv("FIRNTEST_TOOLS"); folder != "" {
		return folder
	}
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "firn-tools")
}
