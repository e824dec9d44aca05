package testserver

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// StartPgBouncer puts PgBouncer in transaction mode before a PostgreSQL, and
// returns its address. It keeps up to sessions connections to each database, and
// takes them in turn, so a client's next exchange goes to another session.
func (s *Server) StartPgBouncer(t testing.TB, sessions int) (addr string) {
	t.Helper()
	program := Program(t, "pgbouncer")
	bouncer, err := newServer("pgbouncer")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bouncer.remove)
	config := filepath.Join(bouncer.Dir, "pgbouncer.ini")
	bouncer.owner, err = unprivileged(bouncer.Dir)
	if err == nil {
		err = os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%s user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`, portOf(s.Addr), portOf(bouncer.Addr), sessions), 0o644)
	}
	if err == nil {
		err = bouncer.launch([]string{program, config})
	}
	if err == nil {
		err = bouncer.await(func() error { return listening(bouncer.Addr) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return bouncer.Addr
}
