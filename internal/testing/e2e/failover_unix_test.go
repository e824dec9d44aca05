//go:build unix

package e2e

import (
	"database/sql"
	"syscall"
	"testing"
)

func TestClientSurvivesFrozenServer(t *testing.T) {
	t.Parallel()
	requireNoFailedCall(t, func(s *server, db *sql.DB) {
		// The test holds SQLite's write lock meanwhile. Frozen with it, the server would stop the others too.
		lock, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = lock.Rollback() }()
		if err := s.Process.Signal(syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
	})
}
