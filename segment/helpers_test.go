package segment_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

var (
	errStoreDown = errors.New("connection refused")
	noLog        = segment.WithLogger(slog.New(slog.DiscardHandler))
)

// faultyStore is an in-memory store that counts its calls and misbehaves on demand.
type faultyStore struct {
	memory atomic.Pointer[store.Memory]

	latency     atomic.Int64 // of each call, as a time.Duration
	replyDelay  atomic.Int64 // of each write, once it has happened
	down, hung  atomic.Bool
	loseReplies atomic.Int64 // of this many writes
	lostAs      error

	// The next staleReads reads come from stale.
	stale      *store.Memory
	staleReads atomic.Int64

	gets, lists, puts   atomic.Int64
	mu                  sync.Mutex
	inFlight, mostCalls int
}

func newStore() *faultyStore {
	s := &faultyStore{lostAs: errStoreDown}
	s.memory.Store(new(store.Memory))
	return s
}

func (s *faultyStore) travel(ctx context.Context) error {
	s.track(1)
	defer s.track(-1)
	delay := time.Duration(s.latency.Load())
	if s.hung.Load() {
		delay = time.Hour
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if s.down.Load() {
		return errStoreDown
	}
	return nil
}

func (s *faultyStore) track(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight += change
	s.mostCalls = max(s.mostCalls, s.inFlight)
}

func (s *faultyStore) mostAtOnce() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mostCalls
}

func (s *faultyStore) Get(ctx context.Context, name string) (store.Record, error) {
	s.gets.Add(1)
	if err := s.travel(ctx); err != nil {
		return store.Record{}, err
	}
	if s.staleReads.Add(-1) >= 0 {
		return s.stale.Get(ctx, name)
	}
	return s.memory.Load().Get(ctx, name)
}

func (s *faultyStore) List(ctx context.Context, prefix string) ([]store.Record, error) {
	s.lists.Add(1)
	if err := s.travel(ctx); err != nil {
		return nil, err
	}
	return s.memory.Load().List(ctx, prefix)
}

func (s *faultyStore) Put(ctx context.Context, rec store.Record) (int64, error) {
	s.puts.Add(1)
	if err := s.travel(ctx); err != nil {
		return 0, err
	}
	version, err := s.memory.Load().Put(ctx, rec)
	time.Sleep(time.Duration(s.replyDelay.Load()))
	if err == nil && s.loseReplies.Add(-1) >= 0 {
		return 0, s.lostAs
	}
	return version, err
}

// backup copies the records, versions included.
func (s *faultyStore) backup(t *testing.T) *store.Memory {
	t.Helper()
	recs, err := s.memory.Load().List(t.Context(), "")
	check(t, err)
	copied := new(store.Memory)
	for _, rec := range recs {
		versions := rec.Version
		for rec.Version = 0; rec.Version < versions; rec.Version++ {
			_, err := copied.Put(t.Context(), rec)
			check(t, err)
		}
	}
	return copied
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func newAllocator(t testing.TB, st store.Store, opts ...segment.Option) *segment.Allocator {
	t.Helper()
	a, err := segment.New(st, append([]segment.Option{noLog}, opts...)...)
	check(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

// orderKey returns the key "order", which must exist.
func orderKey(t testing.TB, a *segment.Allocator) *segment.Key {
	t.Helper()
	return keyNamed(t, a, "order")
}

func keyNamed(t testing.TB, a *segment.Allocator, name string) *segment.Key {
	t.Helper()
	k, err := a.Key(t.Context(), name)
	check(t, err)
	return k
}

func describe(t testing.TB, a *segment.Allocator, name string) segment.Description {
	t.Helper()
	described, err := a.Describe(t.Context(), name)
	check(t, err)
	return described
}

// defineOrderKey creates the key "order" with any settings.
func defineOrderKey(t testing.TB, st store.Store, spec segment.Spec) (*segment.Allocator, *segment.Key) {
	t.Helper()
	a := newAllocator(t, st)
	check(t, a.Define(t.Context(), "order", spec))
	return a, orderKey(t, a)
}

// newOrderKey creates the key "order".
func newOrderKey(t testing.TB, st store.Store, start, step int64, opts ...segment.Option) (*segment.Allocator, *segment.Key) {
	t.Helper()
	a := newAllocator(t, st, opts...)
	check(t, a.Create(t.Context(), "order", start, step))
	return a, orderKey(t, a)
}

func next(t testing.TB, k *segment.Key) firn.ID {
	t.Helper()
	id, err := k.NextID(t.Context())
	check(t, err)
	return id
}

func wantNext(t testing.TB, k *segment.Key, want firn.ID) {
	t.Helper()
	if got := next(t, k); got != want {
		t.Fatalf("got ID %d, want %d", got, want)
	}
}

func draw(t testing.TB, k *segment.Key, n int64) []firn.ID {
	t.Helper()
	ids := make([]firn.ID, n)
	for i := range ids {
		ids[i] = next(t, k)
	}
	return ids
}

// drain takes IDs until the first error.
func drain(t testing.TB, k *segment.Key) ([]firn.ID, error) {
	t.Helper()
	var ids []firn.ID
	for range 1_000_000 {
		id, err := k.NextID(t.Context())
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	t.Fatal("the key never stopped")
	return nil, nil
}

func onlyKey(t testing.TB, a *segment.Allocator) segment.KeyInfo {
	t.Helper()
	infos, err := a.List(t.Context())
	check(t, err)
	if len(infos) != 1 {
		t.Fatalf("listed %+v, want one key", infos)
	}
	return infos[0]
}

func wantRising(t testing.TB, ids []firn.ID) {
	t.Helper()
	for i := 1; i < len(ids); i++ {
		if ids[i] <= ids[i-1] {
			t.Fatalf("ID %d follows %d", ids[i], ids[i-1])
		}
	}
}

func wantDistinct(t testing.TB, ids []firn.ID) {
	t.Helper()
	wantRising(t, slices.Sorted(slices.Values(ids)))
}
