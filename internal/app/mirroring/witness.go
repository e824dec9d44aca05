package mirroring

import (
	"context"
	"errors"
	"sync"

	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
)

// maxWitnessed is how many versions of keys, and of other records, a witness remembers before it starts afresh.
const maxWitnessed = 10_000

// A witness notices that one store of a mirror has gone back. Comparing the two
// stores can miss that, because the next write to a record repairs it.
type witness struct {
	store.Store
	onDoubt func() // a read has gone back, which a stale replica can explain too
	onLoss  func() // the store has acknowledged a write over such a read

	mu           sync.Mutex
	keys, others map[string]sighting // apart, so that a flood of keys pushes out no worker
}

type sighting struct {
	version  int64
	wentBack bool
}

func witnessed(st store.Store, onDoubt, onLoss func()) store.Store {
	w := &witness{Store: st, onDoubt: onDoubt, onLoss: onLoss, keys: map[string]sighting{}, others: map[string]sighting{}}
	if shared, ok := clock.Shared(st); ok {
		return struct {
			*witness
			store.Clock
		}{w, shared}
	}
	return w
}

func (w *witness) Get(ctx context.Context, name string) (store.Record, error) {
	before := w.last(name)
	rec, err := w.Store.Get(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return rec, err
	}
	if rec.Version != before.version {
		w.note(name, before, sighting{rec.Version, rec.Version < before.version})
	}
	if rec.Version < before.version {
		w.onDoubt()
	}
	return rec, err
}

func (w *witness) Page(ctx context.Context, q store.Query) ([]store.Record, string, error) {
	return store.Page(ctx, w.Store, q)
}

func (w *witness) CheckRoom(ctx context.Context) error { return capacity.Check(ctx, w.Store) }

func (w *witness) Put(ctx context.Context, rec store.Record) (int64, error) {
	before := w.last(rec.Name)
	version, err := w.Store.Put(ctx, rec)
	if err != nil {
		return version, err
	}
	w.note(rec.Name, before, sighting{version: version})
	if before.wentBack && before.version == rec.Version {
		w.onLoss()
	}
	return version, nil
}

func (w *witness) last(name string) sighting {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tableOf(name)[name]
}

func (w *witness) tableOf(name string) map[string]sighting {
	if _, kind := names.Split(name); kind.Counts() {
		return w.keys
	}
	return w.others
}

// note replaces the sighting from before a call, unless another call has seen a later version meanwhile.
func (w *witness) note(name string, before, now sighting) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.tableOf(name)
	if len(seen) >= maxWitnessed {
		clear(seen)
	}
	if last := seen[name]; last == before || last.version < now.version {
		seen[name] = now
	}
}
