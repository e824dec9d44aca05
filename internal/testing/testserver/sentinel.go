package testserver

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// StartSentinel starts a Redis Sentinel that knows master by the given name.
func StartSentinel(t testing.TB, name string, master *Server) *Server {
	t.Helper()
	program := serverProgram(t, Redis)
	s, err := newServer(Redis)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.remove)
	config := filepath.Join(s.Dir, "sentinel.conf")
	s.command = []string{program, config, "--sentinel"}
	lines := fmt.Appendf(nil, "bind 127.0.0.1\nport %s\nsentinel monitor %s 127.0.0.1 %s 1\n", portOf(s.Addr), name, portOf(master.Addr))
	if err = os.WriteFile(config, lines, 0o600); err == nil {
		err = s.run()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}
