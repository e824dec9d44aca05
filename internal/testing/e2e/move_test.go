package e2e

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

// TestMoveWithNoFailedCall takes three loaded servers from SQLite to PostgreSQL by way of a mirror.
func TestMoveWithNoFailedCall(t *testing.T) {
	t.Parallel()
	from, to := testserver.Shared(t, testserver.SQLite).URL(t), testserver.Shared(t, testserver.Postgres).URL(t)
	s := newSite(t, "moving", "FIRN_STORE="+from)
	old := s.machine
	old.Must("keys", "create", "order")

	// Every step brings new keys into use, since those of earlier steps soon need no reservation.
	const steps, keysAStep = 9, 4
	unused, keys := numberedKeys("key", steps*keysAStep), []string(nil)
	createKeys(t, openStore(t, from), 1, unused)
	step := func(do func()) {
		keys, unused = slices.Concat(unused[:keysAStep], keys), unused[keysAStep:]
		for _, b := range s.running() {
			b.askFor(keys)
		}
		do()
		s.awaitService()
	}
	restartEach := func(env ...string) {
		s.machine = old.With(env...)
		for _, b := range s.running() {
			step(func() {
				b.rest()
				b.Stop()
				s.serve(keys)
			})
		}
	}

	step(func() {
		for range 3 {
			s.serve(keys)
		}
	})
	ids := parseIDs(t, old.Must(orderArgs...)) // no server ever writes this key
	restartEach("FIRN_MIRROR=" + to)
	step(func() { s.Must("store", "sync") })
	step(func() { requireContains(t, s.Must("store", "unmirror", "--keep", "mirror"), "is fenced") })
	restartEach("FIRN_STORE=" + to)

	s.requireUnharmed()
	requireDistinct(t, append(ids, parseIDs(t, s.Must(orderArgs...))...))
	requireMovedAway(old)
	t.Logf("%d IDs from %d processes", s.tally.count(), len(s.ever))
}

// requireMovedAway tries to reserve in a store that was left, with the present binary and the released one.
func requireMovedAway(old *machine) {
	old.t.Helper()
	requireNothingReserved(old, "has moved")
	released := old.Released()
	for _, args := range [][]string{serveArgs, snowflakeArgs, {"next", "--worker", "9"}} {
		requireRefused(released, args, "has moved")
	}
	requireRefused(released, orderArgs, firn.ErrExhausted.Error()) // it reads nothing else of a key's fence
}

func TestMoveIsKilledTwiceAndRunAgain(t *testing.T) {
	t.Parallel()
	from, to := testserver.Shared(t, testserver.Postgres).Database(t), testserver.Shared(t, testserver.MySQL).Database(t)
	fromStore, toStore := openStore(t, from.URL), openStore(t, to.URL)
	s := newSite(t, "moving", "FIRN_STORE="+from.URL)
	old, moved := s.machine, s.With("FIRN_STORE="+to.URL)

	layouts := map[string]string{"default": "default", "eu": "js", "us": "twitter"}
	inNamespace := func(m *machine, namespace string) *machine { return m.With("FIRN_NAMESPACE=" + namespace) }
	spaces, orders := map[string]string{}, map[string][]firn.ID{}
	for namespace, layout := range layouts {
		m := inNamespace(old, namespace)
		spaces[namespace] = m.Must("store", "init", "--layout", layout)
		m.Must("keys", "create", "order", "--start", "5000", "--step", "7")
		m.Must("sql", "postgres")
		orders[namespace] = parseIDs(t, m.Must("next", "--key", "order", "-n", "10"))
		m.Serve().Kill() // which leaves a ceiling
	}
	keys := numberedKeys("key", 20)
	createKeys(t, fromStore, 1, keys)
	s.serve(keys)
	s.machine = old.Released()
	s.serve(keys)
	s.awaitService()
	registries := map[string]lease.Registry{}
	for namespace := range layouts {
		registries[namespace] = listWorkers(t, fromStore, namespace)
	}

	// A lock on one key holds the move up, first as it fences and then as it copies.
	move, locked, free := []string{"store", "move", "--to", to.URL}, keyRecord(keys[len(keys)-1]), keyRecord(keys[0])
	killWhileLocked(old, move, from.DB, "UPDATE firn_marks SET mark = mark WHERE name = '"+locked+"'", func() bool {
		return listRecords(t, fromStore)[free].Attrs["moved"] != ""
	})
	requireNothingReserved(moved, "still being moved")
	killWhileLocked(old, move, to.DB, "INSERT INTO firn_marks VALUES ('"+locked+"', 1, 1, '{}')", func() bool {
		return listRecords(t, toStore)[free].Version > 0
	})
	requireNothingReserved(moved, "still being moved")
	requireRefused(moved.Released(), snowflakeArgs, "still being moved")
	requireContains(t, old.Must(move...), "Moved 3 namespaces")

	for namespace := range layouts {
		m, was := inNamespace(moved, namespace), registries[namespace]
		now := listWorkers(t, toStore, namespace)
		if now.Layout.String() != was.Layout.String() || !slices.EqualFunc(now.Workers, was.Workers, func(a, b lease.Worker) bool {
			return a.Number == b.Number && a.Holder == b.Holder && !a.Ceiling.Before(b.Ceiling)
		}) {
			t.Errorf("namespace %s had %+v, and now has %+v", namespace, was, now)
		}
		requireContains(t, m.Must("workers"), "aside", "SQL function")
		requireContains(t, m.Must("keys", "list", "--json"), `{"key":"order","mark":"5010","step":7,`)
		requireDistinct(t, append(orders[namespace], parseIDs(t, m.Must("next", "--key", "order", "--space", spaces[namespace]))...))
		requireMovedAway(inNamespace(old, namespace))
	}

	// The servers on the old store go on with what they hold, beside those on the new one.
	stranded := s.running()
	s.machine = moved
	for _, b := range []*busyServer{s.serve(keys), s.serve(keys)} {
		eventually(t, "a new server serves every key", func() bool { return b.loops[1].lastWhole.Load() > 1 })
	}
	for _, b := range stranded {
		awaitLogged(t, b.server, logStopped)
	}
	requireContains(t, stranded[0].Log(), "has moved")
	s.requireNoRepeat()
}

func listWorkers(t *testing.T, st store.Store, namespace string) lease.Registry {
	t.Helper()
	listed, err := lease.List(t.Context(), st, lease.WithNamespace(namespace))
	if err != nil {
		t.Fatal(err)
	}
	return listed
}

// killWhileLocked kills "firn args..." once it has got far enough, while an open transaction keeps it from finishing.
func killWhileLocked(m *machine, args []string, db *sql.DB, lock string, farEnough func() bool) {
	m.t.Helper()
	tx, err := db.Begin()
	if err == nil {
		defer func() { _ = tx.Rollback() }() // fails only if the database is gone
		_, err = tx.Exec(lock)
	}
	if err != nil {
		m.t.Fatal(err)
	}
	command := m.Start(m.Command(args...))
	patiently(m.t, "the command is under way", farEnough)
	if command.Kill(); command.Wait() == 0 {
		m.t.Fatal("the command finished in spite of the lock")
	}
}

// Without the move the second function would get the first one's worker, in another layout.
func TestSQLFunctionsOnBothSidesOfAMove(t *testing.T) {
	t.Parallel()
	postgres := testserver.Shared(t, testserver.Postgres)
	m, to := newMachine(t), postgres.URL(t)
	first, second := testsql.New(t, postgres), testsql.New(t, postgres)
	first.MustLoad(m.Must("sql", "postgres", "--layout", "js", "--workers", "0-7"))
	m.Must("store", "move", "--to", to)
	r := m.Run("sql", "postgres", "--store", to, "--workers", "0-7")
	requireContains(t, r.Stderr, "Set worker 6 of layout js aside")
	second.MustLoad(r.Stdout)

	var ids []firn.ID
	for range 10 {
		for _, db := range []testsql.Database{first, second} {
			ids = append(ids, selectIDs(t, db, "SELECT GENERATE_SNOWFLAKE_ID() FROM "+testsql.Numbers(100))...)
		}
	}
	requireDistinct(t, ids)
}
