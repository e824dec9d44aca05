// Package fleet runs stand-ins for servers on fake time: the real lease and
// segment code under a steady load. It remembers every ID.
package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/testing/clocktest"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// Namespace is that of every server.
const Namespace = names.DefaultNamespace

// MaxWindow is how far ahead a server reserves its worker.
const MaxWindow = 10 * time.Second

// Keys are those that servers draw from.
var Keys = []string{"invoice", "order"}

// NoLog discards what it is told.
var NoLog = slog.New(slog.DiscardHandler)

// A Fleet is one test's servers.
type Fleet struct {
	*testing.T
	Rand   *rand.Rand // for the test's goroutine
	Layout snowflake.Layout

	mu      sync.Mutex
	seen    map[issued]bool
	repeats int
}

type issued struct {
	key string // "" for a snowflake
	id  firn.ID
}

// Seeds runs a test for each seed below n, or for more under FIRNTEST_LONG.
// It fails if an ID repeats, unless the test forgives that.
func Seeds(t *testing.T, n int, test func(*Fleet)) {
	// 16 workers, an epoch before fake time begins, and ticks so long that two holders of a worker would meet in one.
	layout, err := snowflake.ParseLayout("time:41,worker:4,sequence:5,epoch=1999-01-01T00:00:00Z,tick=1s")
	if err != nil {
		t.Fatal(err)
	}
	if n > 1 && os.Getenv("FIRNTEST_LONG") == "1" {
		n *= 10
	}
	for seed := range uint64(n) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := &Fleet{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), Layout: layout, seen: map[issued]bool{}}
				t.Cleanup(func() {
					if repeats := f.ForgiveRepeats(); repeats > 0 {
						t.Errorf("%d IDs repeated", repeats)
					}
				})
				test(f)
			})
		})
	}
}

// ForgiveRepeats returns how many IDs have repeated since it was last called.
func (f *Fleet) ForgiveRepeats() (repeats int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	repeats, f.repeats = f.repeats, 0
	return repeats
}

// Must ends the test at an error.
func (f *Fleet) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Pass lets up to d go by, and at least half of it.
func (f *Fleet) Pass(d time.Duration) { time.Sleep(d/2 + time.Duration(f.Rand.Int64N(int64(d/2)))) }

// Slow returns a link to st with a latency of its own.
func (f *Fleet) Slow(st store.Store) store.Store {
	return lossy.Link(st, lossy.Slow(f.Rand.Uint64(), time.Millisecond<<f.Rand.IntN(5)))
}

// CreateKeys creates [Keys], with a step so small that servers reserve often.
func (f *Fleet) CreateKeys(st store.Store) {
	f.Helper()
	keys, err := segment.New(st, segment.WithLogger(NoLog))
	f.Must(err)
	defer keys.Close()
	for _, key := range Keys {
		f.Must(keys.Create(f.Context(), key, 1, 5))
	}
}

// A Server draws a snowflake and an ID of each key, about ten times a second.
type Server struct {
	Member *space.Member
	Stop   func() // releases its worker

	fleet  *Fleet
	failed map[string]error // the last failure of each source since [Server.Failures]
	last   map[string]firn.ID
}

// Start starts a server, which must succeed.
func (f *Fleet) Start(st store.Store) *Server {
	f.Helper()
	s, err := f.TryStart(st)
	f.Must(err)
	return s
}

// TryStart starts a server, which runs until it is stopped or the test ends.
func (f *Fleet) TryStart(st store.Store) (*Server, error) {
	s := &Server{Member: space.NewMember(st, Namespace, "", NoLog), fleet: f, failed: map[string]error{}, last: map[string]firn.ID{}}
	chance := rand.New(rand.NewPCG(f.Rand.Uint64(), 0))
	generator, err := lease.New(f.Context(), st, lease.WithLayout(f.Layout), lease.WithMaxWindow(MaxWindow), lease.WithLogger(NoLog),
		leaseopt.As(s.Member), func(s *leaseopt.Settings) { s.Clock, s.Rand = clocktest.Following(time.Now()), chance })
	if err != nil {
		return nil, err
	}
	options := []segment.Option{segment.WithLogger(NoLog), segment.WithIdleChecks(), ledger.As(s.Member)}
	if f.Rand.IntN(2) == 0 { // every call is then a write, which races with an operator's commands
		options = append(options, segment.WithoutPrefetch())
	}
	keys, err := segment.New(st, options...)
	f.Must(err)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.draw(ctx, "", generator.NextID) })
	for _, name := range Keys {
		running.Go(func() {
			s.draw(ctx, name, func(ctx context.Context) (firn.ID, error) {
				key, err := keys.Key(ctx, name)
				if err != nil {
					return 0, err
				}
				return key.NextID(ctx)
			})
		})
	}
	s.Stop = func() {
		cancel()
		running.Wait()
		_, _ = keys.Close(), generator.Close()
	}
	f.Cleanup(s.Stop)
	return s, nil
}

func (s *Server) draw(ctx context.Context, key string, next func(context.Context) (firn.ID, error)) {
	for f := s.fleet; wait.For(ctx, 100*time.Millisecond) == nil; {
		id, err := next(ctx)
		f.mu.Lock()
		switch {
		case err == nil:
			if f.seen[issued{key, id}] {
				f.repeats++
			}
			f.seen[issued{key, id}], s.last[key] = true, id
		case ctx.Err() == nil:
			s.failed[key] = err
		}
		f.mu.Unlock()
	}
}

// Failures returns the last failure of each key, and of snowflakes as key "", since it was last called.
func (s *Server) Failures() (byKey map[string]error) {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	byKey, s.failed = s.failed, map[string]error{}
	return byKey
}

// Last returns the server's latest ID of a key, or its latest snowflake for key "".
func (s *Server) Last(key string) firn.ID {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	return s.last[key]
}

// WantWell demands that the servers issue from every source for longer than a window,
// that no call has failed since [Server.Failures], and that they know of no loss.
func (f *Fleet) WantWell(servers ...*Server) {
	f.Helper()
	time.Sleep(MaxWindow + time.Second)
	f.mu.Lock()
	for _, s := range servers {
		clear(s.last)
	}
	f.mu.Unlock()
	time.Sleep(2 * time.Second)
	for i, s := range servers {
		for _, key := range append([]string{""}, Keys...) {
			if s.Last(key) == 0 {
				f.Errorf("server %d issues nothing for %q", i, key)
			}
		}
		if failed, status := s.Failures(), s.Member.Status(); len(failed) > 0 || status.Loss.Cause != "" {
			f.Errorf("server %d has the failures %v, and knows of the loss %q", i, failed, status.Loss.Cause)
		}
	}
}
