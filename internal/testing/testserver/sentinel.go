package testserver

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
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
	// For this long Sentinel leaves alone a replica that reaches its master through a Proxy.
	lines = fmt.Appendf(lines, "sentinel failover-timeout %s 3600000\n", name)
	if err = os.WriteFile(config, lines, 0o600); err == nil {
		err = s.run()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// FailOver makes a Sentinel promote replica, and waits until it names that one as the master.
func (s *Server) FailOver(t testing.TB, name string, replica *Server) {
	t.Helper()
	client := redis.NewSentinelClient(&redis.Options{Addr: s.Addr, ReadTimeout: patience, MaxRetries: -1})
	defer client.Close()
	// It refuses until it has found the replica.
	err := s.await(func() error { return client.Failover(t.Context(), name).Err() })
	if err == nil {
		err = s.await(func() error {
			return expect(strings.Join(client.GetMasterAddrByName(t.Context(), name).Val(), ":"), replica.Addr)
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}
