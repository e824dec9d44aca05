package testserver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
)

var replicasMade atomic.Int64

// StartPrimary is [Start] for a server that will get replicas.
func StartPrimary(t testing.TB, kind Kind, settings ...string) *Server {
	t.Helper()
	return Start(t, kind, slices.Concat(replicationSettings(kind, 1), settings)...)
}

func replicationSettings(kind Kind, id int64) []string {
	binaryLog := []string{"--log-bin=binlog", "--relay-log=relay", "--sync-binlog=1", fmt.Sprint("--server-id=", id)}
	switch kind {
	case MySQL:
		return append(binaryLog, "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
	case MariaDB:
		return binaryLog
	case Redis:
		return []string{"--repl-diskless-sync-delay", "0"}
	}
	return nil
}

// StartReplica starts an asynchronous replica of a PostgreSQL, MySQL, MariaDB or
// Redis from [StartPrimary], and waits until it is attached. It connects to via,
// which is s.Addr or the address of a [Proxy] to it.
func (s *Server) StartReplica(t testing.TB, via string, settings ...string) *Server {
	t.Helper()
	host, port, _ := net.SplitHostPort(via)
	settings = slices.Concat(replicationSettings(s.Kind, 1+replicasMade.Add(1)), settings)
	var replica *Server
	switch s.Kind {
	case Postgres:
		replica = startStandby(t, host, port, settings)
	case Redis:
		replica = Start(t, Redis, join(settings, "--replicaof", host, port)...)
	case MySQL:
		replica = Start(t, MySQL, settings...)
		replica.exec(t, fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST='%s', SOURCE_PORT=%s, SOURCE_USER='root', "+
			"SOURCE_AUTO_POSITION=1, SOURCE_CONNECT_RETRY=1, SOURCE_RETRY_COUNT=3600, GET_SOURCE_PUBLIC_KEY=1", host, port), "START REPLICA")
	case MariaDB:
		replica = Start(t, MariaDB, settings...)
		replica.exec(t, fmt.Sprintf("CHANGE MASTER TO MASTER_HOST='%s', MASTER_PORT=%s, MASTER_USER='root', "+
			"MASTER_USE_GTID=slave_pos, MASTER_CONNECT_RETRY=1", host, port), "START REPLICA")
	default:
		t.Fatalf("%s has no replicas", s.Kind)
	}
	s.AwaitReplica(t, replica)
	return replica
}

func startStandby(t testing.TB, host, port string, settings []string) *Server {
	t.Helper()
	program := serverProgram(t, Postgres)
	s, err := newServer(Postgres)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.remove)
	if err = s.postgresCommand(program, join([]string{"--wal_retrieve_retry_interval=100ms"}, settings...)); err == nil {
		err = s.setUp(filepath.Join(filepath.Dir(program), "pg_basebackup"),
			"-D", s.data(), "-h", host, "-p", port, "-U", "postgres", "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	}
	if err == nil {
		err = s.run()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// AwaitReplica waits until replica is attached and has applied all that s has written so far.
func (s *Server) AwaitReplica(t testing.TB, replica *Server) {
	t.Helper()
	token := fmt.Sprint("caught_up_", storesMade.Add(1))
	var arrived func() error
	switch s.Kind {
	case Redis:
		const onSpareDatabase = "SELECT 1023\r\n%s\r\nQUIT\r\n"
		arrived = func() error {
			s.ask(fmt.Sprintf(onSpareDatabase, "SET "+token+" arrived"))
			return expect(replica.ask(fmt.Sprintf(onSpareDatabase, "GET "+token)), "arrived")
		}
	case Postgres:
		s.exec(t, "CREATE ROLE "+token)
		arrived = func() error {
			return replica.holds("SELECT to_regrole('" + token + "') IS NOT NULL AND EXISTS (SELECT 1 FROM pg_stat_wal_receiver WHERE status = 'streaming')")
		}
	default:
		s.exec(t, "CREATE DATABASE "+token)
		arrived = func() error {
			return replica.holds("SELECT COUNT(*) > 0 FROM information_schema.schemata WHERE schema_name = '" + token + "'")
		}
	}
	if err := replica.await(arrived); err != nil {
		t.Fatal(err)
	}
}

// Promote makes a replica a primary, with whatever it has applied.
func (s *Server) Promote(t testing.TB) {
	t.Helper()
	var err error
	switch s.Kind {
	case Postgres:
		err = s.holds("SELECT pg_promote(true, 180)")
	case Redis:
		err = s.await(func() error { return expect(s.ask("REPLICAOF NO ONE\r\nROLE\r\nQUIT\r\n"), "master") })
		if i := slices.Index(s.command, "--replicaof"); i >= 0 {
			s.command = slices.Delete(s.command, i, i+3) // so that it stays one after Restart
		}
	default:
		s.exec(t, "STOP REPLICA", "RESET REPLICA ALL")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (s *Server) exec(t testing.TB, statements ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, statement := range statements {
		if err := s.admin(ctx, statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// holds returns nil if the query yields true.
func (s *Server) holds(query string) error {
	db, err := sql.Open(s.dataSource(""))
	if err != nil {
		return err
	}
	defer db.Close()
	var yes bool
	if err = db.QueryRow(query).Scan(&yes); err == nil && !yes {
		err = errors.New("still false: " + query)
	}
	return err
}
