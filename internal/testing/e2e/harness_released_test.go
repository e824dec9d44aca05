package e2e

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

var errNoHistory = errors.New("git cannot read the released commit (in a shallow clone, run 'git fetch --unshallow')")

// releasedCommit returns the hash of the latest release.
func releasedCommit() (string, error) {
	text, err := os.ReadFile(filepath.Join(repository, ".ci", "released-commit"))
	return strings.TrimSpace(string(text)), err
}

var buildReleased = sync.OnceValues(func() (string, error) {
	commit, err := releasedCommit()
	if err != nil {
		return "", err
	}
	var complaint strings.Builder
	git := exec.Command("git", "-C", repository, "archive", "--format=zip", commit)
	git.Stderr = &complaint
	archive, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %w: %s", errNoHistory, err, &complaint)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return "", err
	}
	source := filepath.Join(buildDir, "released")
	if err := os.CopyFS(source, files); err != nil {
		return "", err
	}
	return build(source, source)
})

// releasedBinary returns the firn binary of the latest release, which is built from git's history at the first call.
func releasedBinary(t testing.TB) string {
	t.Helper()
	path, err := buildReleased()
	if errors.Is(err, errNoHistory) {
		testserver.CannotRun(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Released returns the same machine with the latest release in place of the present code.
func (m *machine) Released() *machine {
	m.t.Helper()
	releasedBinary(m.t) // here a missing history can still skip the test
	released := m.With()
	released.binary = releasedBinary
	return released
}
