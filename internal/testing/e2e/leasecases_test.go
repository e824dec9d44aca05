package e2e

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// TestLeaseCases meets, on real stores, the troubles that users of other generators report.
func TestLeaseCases(t *testing.T) {
	t.Parallel()
	subtests := map[string]func(*testing.T){
		"range full":                rangeFull,
		"outlived lease":            outlivedLease,
		"clock back over a restart": clockBackOverARestart,
		"numbers run out":           numbersRunOut,
	}
	restored := []testserver.Kind{testserver.Postgres}
	if longForm {
		restored = append(restored, testserver.MySQL, testserver.MariaDB, testserver.ZooKeeper, testserver.Etcd, testserver.Redis)
	}
	for _, kind := range restored {
		subtests["restored backup of "+string(kind)] = func(t *testing.T) { restoredBackup(t, kind) }
	}
	sideBySide(t, subtests)
}

func rangeFull(t *testing.T) {
	m := newMachine(t, "FIRN_STORE="+testserver.Shared(t, testserver.Postgres).URL(t), "FIRN_WORKERS=0-3")
	holders := []*server{m.Serve(), m.Serve(), m.Serve(), m.Serve()}

	fifth := m.Start(m.Command("serve"))
	if code := fifth.Wait(); code != 1 || fifth.Banner() != "" {
		t.Fatalf("the fifth server ended with exit code %d and printed %q", code, fifth.Banner())
	}
	var workers []int64
	for _, s := range holders {
		requireContains(t, fifth.Log(), "0..3", holderLabel(s))
		workers = append(workers, workerOf(s.IDs("/v1/snowflake")[0]))
	}
	if slices.Sort(workers); !slices.Equal(workers, []int64{0, 1, 2, 3}) {
		t.Errorf("the holders issue from the workers %v", workers)
	}
}

func outlivedLease(t *testing.T) {
	postgres := testserver.Shared(t, testserver.Postgres)
	url, proxy := postgres.URL(t), testserver.NewProxy(t, postgres.Addr)
	workers := openRegistry(t, url)
	m := newMachine(t, "FIRN_STORE="+url, "FIRN_WORKERS=7-7")
	a := m.With("FIRN_STORE=" + proxy.Route(url)).Serve()
	ids := a.IDs("/v1/snowflake")

	proxy.Cut()
	eventually(t, "A stops issuing", func() bool {
		more, err := a.TryIDs("/v1/snowflake")
		ids = append(ids, more...)
		return err != nil
	})
	workers.awaitCeiling(a)
	if last, ceiling := timeOf(ids[len(ids)-1]), workers.heldBy(a).Ceiling; !last.Before(ceiling) {
		t.Fatalf("A issued at %v, with its ceiling at %v", last, ceiling)
	}
	b := m.Serve()
	ids = append(ids, b.IDs("/v1/snowflake?count=100")...)

	proxy.Heal()
	awaitLogged(t, a, logTakenOver)
	workers.awaitRenewal(b) // A has tried to claim several times by then
	for _, route := range []string{"/v1/snowflake", "/readyz"} {
		if r := a.Get(route); r.Status != http.StatusServiceUnavailable {
			t.Fatalf("A answers %s without a worker: %+v", route, r)
		}
	}
	ids = append(ids, b.IDs("/v1/snowflake?count=100")...)

	b.Stop()
	eventually(t, "A is ready again", func() bool { return a.Get("/readyz").Status == http.StatusOK })
	ids = append(ids, a.IDs("/v1/snowflake?count=100")...)
	if !slices.IsSorted(ids) {
		t.Error("the worker's IDs fell when it changed hands")
	}
	requireDistinct(t, ids)
}

// The binary takes no clock, so the library plays the process that ran before the clock was set back.
func clockBackOverARestart(t *testing.T) {
	url := testserver.Shared(t, testserver.Postgres).URL(t)
	st := &mortalStore{Store: openRegistry(t, url).Store}
	m := newMachine(t, "FIRN_STORE="+url)
	restart := m.Command("serve", "--worker", "5")

	before, err := lease.New(t.Context(), st, lease.WithWorker(5), lease.WithLogger(silent),
		func(s *leaseopt.Settings) { s.Clock = fastClock{} })
	if err != nil {
		t.Fatal(err)
	}
	old, err := before.AppendIDs(t.Context(), nil, 10_000)
	if err != nil {
		t.Fatal(err)
	}
	st.crash(t, before)

	fresh := m.Start(restart).Await().IDs("/v1/snowflake?count=10000")
	last := old[len(old)-1]
	if !time.Now().Before(timeOf(last)) {
		t.Fatal("the clock caught up before the restart, so the test shows nothing")
	}
	if first := slices.Min(fresh); first <= last || workerOf(first) != 5 {
		t.Errorf("the restarted server gave %d, of worker %d, after %d", first, workerOf(first), last)
	}
}

// fastClock is wrong by nearly as much as a claim allows.
type fastClock struct{ clock.System }

func (fastClock) Now() time.Time { return time.Now().Add(50 * time.Second) }

func numbersRunOut(t *testing.T) {
	const starts, alive = 2000, 3
	shared := openRegistry(t, testserver.Shared(t, testserver.Redis).URL(t)).Store
	var (
		received = newTally()
		started  atomic.Int64
		running  sync.WaitGroup
	)
	live := func(n int64) error {
		st := &mortalStore{Store: shared}
		g, err := lease.New(t.Context(), st, lease.WithLogger(silent))
		if err != nil {
			return err
		}
		ids, err := g.AppendIDs(t.Context(), nil, 100)
		if n%10 == 0 {
			st.crash(t, g)
		} else {
			err = errors.Join(err, g.Close())
		}
		return errors.Join(err, received.add(issuer{int(n), snowflakes}, ids))
	}
	for range alive {
		running.Go(func() {
			for n := started.Add(1); n <= starts && !t.Failed(); n = started.Add(1) {
				if err := live(n); err != nil {
					t.Errorf("start %d: %v", n, err)
				}
			}
		})
	}
	running.Wait()
	if err := received.findRepeat(); err != nil || received.count() != starts*100 {
		t.Errorf("got %d IDs and %v", received.count(), err)
	}
}

// A mortalStore is one generator's way to a store, which a crash ends.
type mortalStore struct {
	store.Store
	dead atomic.Bool
}

func (s *mortalStore) Put(ctx context.Context, r store.Record) (int64, error) {
	if s.dead.Load() {
		return 0, errors.New("the process has crashed")
	}
	return s.Store.Put(ctx, r)
}

func (s *mortalStore) Now(ctx context.Context) (time.Time, error) {
	return s.Store.(store.Clock).Now(ctx)
}

// crash ends a generator and leaves its workers claimed.
func (s *mortalStore) crash(t *testing.T, g *lease.Generator) {
	s.dead.Store(true)
	if g.Close() == nil {
		t.Error("a crashed generator released its workers")
	}
}

func timeOf(id firn.ID) time.Time { return snowflake.DefaultLayout().Decode(uint64(id)).Time }
