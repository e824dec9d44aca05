package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

// eachStore runs a test on a new, empty store of every kind.
func eachStore(t *testing.T, test func(*testing.T, *testserver.Server)) {
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, testserver.Shared(t, kind))
		})
	}
}

// TestReleasedAndPresentServersShareAStore rolls two loaded servers forward and
// back. There are only two worker numbers, so a new server has to take one over.
func TestReleasedAndPresentServersShareAStore(t *testing.T) {
	t.Parallel()
	eachStore(t, func(t *testing.T, node *testserver.Server) {
		present := newMachine(t, "FIRN_STORE="+node.URL(t), "FIRN_WORKERS=0-1", "FIRN_MAX_WINDOW=5s")
		released := present.Released()
		r := &rollout{t: t, tally: newTally(), versions: []*machine{released, present}, keys: []string{"by-released", "by-present"}}
		released.Must("keys", "create", r.keys[0], "--step", "1")
		present.Must("keys", "create", r.keys[1], "--step", "1")

		a, b := r.serve(released), r.serve(present)
		r.awaitService(a, b)

		a.end((*server).Stop)
		a = r.serve(present)
		r.awaitService(a, b)
		b.end((*server).Stop)
		b = r.serve(released)
		r.awaitService(a, b)

		a.end((*server).Kill)
		b.end((*server).Kill)
		a = r.serve(released)
		b = r.serve(present)
		r.awaitService(a, b)
		a.end((*server).Stop)
		b.end((*server).Stop)

		if err := r.tally.findRepeat(); err != nil {
			t.Error(err)
		}
		turns := r.tally.turns()
		for _, s := range r.ever {
			if claims := strings.Count(s.Log(), logClaimed); turns[s.Process.Pid] > claims {
				t.Errorf("server %d shared a worker: it claimed %d, but began to use one %d times", s.Process.Pid, claims, turns[s.Process.Pid])
			}
			if strings.Contains(s.Log(), logLostWrites) {
				t.Errorf("server %d reports lost writes", s.Process.Pid)
			}
		}
	})
}

// A rollout is servers that replace one another, each under load from its start to its end.
type rollout struct {
	t        *testing.T
	versions []*machine
	keys     []string
	tally    *tally
	ever     []*loadedServer
}

type loadedServer struct {
	*server
	rounds  atomic.Int64 // in which it gave IDs of every space
	leaving atomic.Bool
	caller  sync.WaitGroup
}

// serve starts a server as a supervisor does, again and again until a worker number is free.
func (r *rollout) serve(m *machine) *loadedServer {
	r.t.Helper()
	s := new(loadedServer)
	patiently(r.t, "a worker number is free", func() bool {
		s.server = m.Start(m.Command("serve", "--log-level", "debug"))
		return s.Started()
	})
	s.Await()
	s.caller.Go(func() { r.call(s) })
	r.t.Cleanup(func() { s.end((*server).Kill) })
	r.ever = append(r.ever, s)
	return s
}

func (r *rollout) call(s *loadedServer) {
	routes := map[string]string{snowflakes: "/v1/snowflake"}
	for _, key := range r.keys {
		routes[key] = "/v1/segment/" + key
	}
	for ; s.Running(); time.Sleep(10 * time.Millisecond) {
		served := 0
		for space, route := range routes {
			ids, err := s.TryIDs(route + "?count=200")
			// A starved server may reach its ceiling, and then has to refuse.
			if err != nil && (s.leaving.Load() || strings.Contains(err.Error(), "status 503") && !strings.Contains(err.Error(), "halted")) {
				continue
			}
			if err == nil {
				err = r.tally.add(issuer{s.Process.Pid, space}, ids)
			}
			if err != nil {
				r.t.Errorf("server %d: %v", s.Process.Pid, err)
				return
			}
			served++
		}
		if served == len(routes) {
			s.rounds.Add(1)
		}
	}
}

// end stops or kills the server with requests in progress.
func (s *loadedServer) end(how func(*server)) {
	s.leaving.Store(true)
	how(s.server)
	s.caller.Wait()
}

// awaitService waits until both servers have issued side by side for a while.
// Both versions must list both, since servers blind to each other can pick different numbers by luck.
func (r *rollout) awaitService(a, b *loadedServer) {
	r.t.Helper()
	const more = 20
	enoughA, enoughB := a.rounds.Load()+more, b.rounds.Load()+more
	eventually(r.t, "both servers issue every kind of ID", func() bool {
		return a.rounds.Load() >= enoughA && b.rounds.Load() >= enoughB || r.t.Failed()
	})
	if r.t.Failed() {
		r.t.FailNow()
	}
	for _, m := range r.versions {
		requireContains(r.t, m.Must("workers"), holderLabel(a.server), holderLabel(b.server))
	}
}

// A backfill's record is named after its database's host, so no fixture can show that it is found again.
func TestPresentBackfillResumesAReleasedOne(t *testing.T) {
	eachSQLDatabase(t, func(t *testing.T, db testsql.Database) {
		m := newMachine(t, "FIRN_STORE="+db.URL)
		createOldRows(db, 20)
		args := backfillArgs(db, "--time-column", "created_at")
		m.Released().Must(args...)
		worker := workerOf(selectIDs(t, db, "SELECT MAX(sid) FROM t")[0])

		db.Exec("INSERT INTO t (id, created_at) SELECT id + 20, created_at FROM t")
		r := m.Run(args...)
		requireContains(t, r.String(), "exit 0", fmt.Sprint("Going on with worker ", worker), "Filled 20 of 40 rows")
		requireDistinct(t, selectIDs(t, db, "SELECT sid FROM t"))
	})
}
