//go:build unix

package e2e

import (
	"database/sql"
	"sync"
	"testing"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
)

// A faultyStore is a real store that servers reach through proxies, one for each of its nodes.
type faultyStore struct {
	registry        // bypasses the proxies
	url      string // for servers

	nodes   []*testserver.Server // none for SQLite
	proxies []*testserver.Proxy
	cluster *testserver.Cluster // nil unless there are three nodes
}

func startFaultyStore(t *testing.T, kind testserver.Kind) *faultyStore {
	s := new(faultyStore)
	switch kind {
	case testserver.SQLite:
		s.url = testserver.Start(t, kind).URL(t)
	case testserver.ZooKeeper, testserver.Etcd:
		s.cluster = testserver.StartCluster(t, kind)
		s.nodes, s.url = s.cluster.Nodes, s.cluster.URL()
	default:
		node := testserver.Start(t, kind)
		s.nodes, s.url = []*testserver.Server{node}, node.URL(t)
	}
	s.registry = openRegistry(t, s.url)
	for _, node := range s.nodes {
		proxy := testserver.NewProxy(t, node.Addr)
		s.proxies, s.url = append(s.proxies, proxy), proxy.Route(s.url)
	}
	return s
}

// The ways to lock a SQLite file.
const (
	againstWriters = "BEGIN IMMEDIATE"
	againstAll     = "BEGIN EXCLUSIVE"
)

// lockFile keeps other processes out of a SQLite store, and does nothing to another store.
func (s *faultyStore) lockFile(against string) (unlock func()) {
	if len(s.nodes) > 0 {
		return func() {}
	}
	db := openRegistry(s.t, s.url).DB // its only connection is then taken
	var lock *sql.Conn
	eventually(s.t, "the SQLite file is locked", func() bool {
		var err error
		if lock, err = db.Conn(s.t.Context()); err != nil {
			return false
		}
		if _, err = lock.ExecContext(s.t.Context(), against); err != nil {
			lock.Close()
		}
		return err == nil
	})
	return func() { lock.Close() } // which rolls back, since no connection is used twice
}

// cutOff parts the servers from the store. SQLite has no network, so there the file is locked.
func (s *faultyStore) cutOff(how func(*testserver.Proxy)) (heal func()) {
	unlock := s.lockFile(againstWriters)
	for _, proxy := range s.proxies {
		how(proxy)
	}
	return func() {
		unlock()
		for _, proxy := range s.proxies {
			proxy.Heal()
		}
	}
}

// awaitAnswer waits until the store answers a new client by the servers' own way
// to it. On a busy machine that is seconds after the proxies have healed.
func (s *faultyStore) awaitAnswer() {
	patiently(s.t, "the store answers", func() bool {
		conn, err := storeurl.Open(s.t.Context(), s.url, silent)
		if err != nil {
			return false
		}
		defer conn.Close()
		_, err = lease.List(s.t.Context(), conn.Store)
		return err == nil
	})
}

// kill ends every node as kill -9 does.
func (s *faultyStore) kill() {
	for _, node := range s.nodes {
		node.Kill()
	}
}

// restart starts the nodes together, since none of a cluster answers alone.
func (s *faultyStore) restart() {
	var starting sync.WaitGroup
	for _, node := range s.nodes {
		starting.Go(func() { node.Restart(s.t) })
	}
	starting.Wait()
	if s.t.Failed() {
		s.t.FailNow()
	}
}
