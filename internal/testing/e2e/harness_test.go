package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn"
)

// patience bounds every wait. It is long because only a failing test uses it up.
const patience = 2 * time.Minute

const repository = "../../.."

var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "firn-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

var buildBinary = sync.OnceValues(func() (string, error) {
	// Listing the sources makes "go test" notice when its cached result is stale.
	err := filepath.WalkDir(repository, func(_ string, entry os.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return build(repository, buildDir)
})

// build compiles the firn command of a source tree into a folder, and returns its path.
func build(source, folder string) (string, error) {
	out, err := exec.Command("go", "build", "-C", source, "-buildvcs=false", "-ldflags=-s", "-o", folder, "./cmd/firn").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(folder, "firn"))
}

// binaryPath returns the firn binary, which is built at the first call.
func binaryPath(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// A machine is a place to run firn. Its commands share one default store.
type machine struct {
	t    testing.TB
	Home string   // also the working directory
	Env  []string // later entries win

	binary func(testing.TB) string
}

// newMachine returns a machine whose listeners default to free ports, with the variables added.
func newMachine(t testing.TB, env ...string) *machine {
	t.Helper()
	m := &machine{t: t, Home: t.TempDir(), binary: binaryPath}
	m.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "FIRN_") || strings.HasPrefix(pair, "REGION_ID=") || strings.HasPrefix(pair, "WORKER_ID=")
	})
	m.Env = append(m.Env, "HOME="+m.Home, "USERPROFILE="+m.Home, "XDG_DATA_HOME="+filepath.Join(m.Home, "data"),
		"FIRN_HTTP=127.0.0.1:0", "FIRN_GRPC=127.0.0.1:0")
	return m.With(env...)
}

// With returns the same machine with more variables, each NAME=value.
func (m *machine) With(env ...string) *machine {
	return &machine{t: m.t, Home: m.Home, Env: slices.Concat(m.Env, env), binary: m.binary}
}

// WriteFile puts a file in the home folder and returns its path.
func (m *machine) WriteFile(name, content string) string {
	m.t.Helper()
	path := filepath.Join(m.Home, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return path
}

// Command prepares "firn args...". Its process is killed when the test ends.
func (m *machine) Command(args ...string) *exec.Cmd {
	m.t.Helper()
	return m.Program(m.binary(m.t), args...)
}

// Program prepares another program in the same way.
func (m *machine) Program(path string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	m.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = m.Home, m.Env, childAttributes()
	return cmd
}

// A result is what a finished command left.
type result struct {
	Stdout, Stderr string
	Code           int
}

func (r result) String() string {
	return fmt.Sprintf("exit %d\nstdout: %s\nstderr: %s", r.Code, abridge(r.Stdout, 2000), abridge(r.Stderr, 4000))
}

// abridge cuts the middle out of an output of more than limit bytes. It keeps
// more of the end than of the start, since the end says why a process died.
func abridge(output string, limit int) string {
	if len(output) <= limit {
		return output
	}
	head, tail := limit/4, limit-limit/4
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", output[:head], len(output)-limit, output[len(output)-tail:])
}

func TestAbridgeKeepsBothEnds(t *testing.T) {
	for output, want := range map[string]string{"12345678": "12345678", "123456789ab": "12\n[3 bytes left out]\n6789ab"} {
		if got := abridge(output, 8); got != want {
			t.Errorf("abridge(%q) = %q, want %q", output, got, want)
		}
	}
}

// Run runs "firn args..." to its end, whatever its exit code.
func (m *machine) Run(args ...string) result {
	m.t.Helper()
	return m.Finish(m.Command(args...))
}

// Pipe is Run with text on standard input.
func (m *machine) Pipe(input string, args ...string) result {
	m.t.Helper()
	cmd := m.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	return m.Finish(cmd)
}

// Must runs "firn args...", which has to succeed, and returns its standard output.
func (m *machine) Must(args ...string) string {
	m.t.Helper()
	r := m.Run(args...)
	if r.Code != 0 {
		m.t.Fatalf("firn %s: %v", strings.Join(args, " "), r)
	}
	return r.Stdout
}

// Finish runs a prepared command to its end. Any goroutine may call it.
func (m *machine) Finish(cmd *exec.Cmd) result {
	m.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Start()
	if err == nil {
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		err = cmd.Wait()
	}
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		fmt.Fprintf(&stderr, "cannot run %s: %v", cmd.Path, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// eventually waits until the condition holds.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// parseIDs reads decimal IDs with white space between them.
func parseIDs(t testing.TB, text string) []firn.ID {
	t.Helper()
	var ids []firn.ID
	for field := range strings.FieldsSeq(text) {
		id, err := firn.ParseID(field)
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	return ids
}

// requireDistinct sorts ids, and fails the test if there are none or one repeats.
func requireDistinct(t testing.TB, ids []firn.ID) {
	t.Helper()
	if len(ids) == 0 {
		t.Fatal("got no IDs")
	}
	slices.Sort(ids)
	for i := 1; i < len(ids); i++ {
		if ids[i] == ids[i-1] {
			t.Fatalf("ID %d was issued twice", ids[i])
		}
	}
}

// requireContains fails the test unless text has every one of the parts.
func requireContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}
