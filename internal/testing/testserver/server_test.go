//go:build unix

package testserver

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// rerun runs the calling test in a process of its own, with FIRNTEST_CHILD set.
func rerun(t *testing.T, env ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), "FIRNTEST_CHILD=1"), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestServerDiesWithTheTestBinary(t *testing.T) {
	serverProgram(t, Redis)
	if os.Getenv("FIRNTEST_CHILD") != "" {
		s := Shared(t, Redis)
		fmt.Println("started", s.Addr, s.Dir)
		t.Fatal(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	out, _ := rerun(t)
	_, started, _ := strings.Cut(out, "started ")
	addr, dir, ok := strings.Cut(strings.TrimSpace(started), " ")
	if !ok {
		t.Fatalf("no server started:\n%s", out)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if conn, err := net.Dial("tcp", addr); err == nil {
		conn.Close()
		t.Errorf("the server still listens on %s", addr)
	}
}

func TestMissingProgramSkipsUnlessRequired(t *testing.T) {
	if os.Getenv("FIRNTEST_CHILD") != "" {
		Program(t, "no-such-program")
	}
	for required, want := range map[string]string{"": "--- SKIP", "1": "--- FAIL"} {
		out, _ := rerun(t, "FIRNTEST_REQUIRE_TOOLS="+required)
		if !strings.Contains(out, want) || !strings.Contains(out, "no-such-program is not installed") {
			t.Errorf("with FIRNTEST_REQUIRE_TOOLS=%s, want %s and the name in:\n%s", required, want, out)
		}
	}
}
