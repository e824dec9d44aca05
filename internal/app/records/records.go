// Package records holds what the commands that work on a whole store share:
// finding its namespaces, and changing many records safely beside running servers.
package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// atOnce leaves half of a process's connections to its leases and keys.
	atOnce = 4

	// A write that conflicts is tried this often, each time conflictDelay later than before.
	conflictTries = 100
	conflictDelay = time.Millisecond
)

// A Store is a store with the name under which people know it.
type Store struct {
	store.Store
	Name string // without credentials
}

// Progress hears that done of total records have been through a stage. Calls come one at a time.
type Progress func(stage string, done, total int)

// Read returns the named record, which may be absent.
func (s Store) Read(ctx context.Context, name string) (stored.Record, error) {
	rec, err := s.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return stored.Record{Name: name}, nil
	}
	return stored.Record(rec), s.blame(err)
}

// Page is the store's own, which embedding would hide.
func (s Store) Page(ctx context.Context, q store.Query) ([]store.Record, string, error) {
	page, next, err := store.Page(ctx, s.Store, q)
	return page, next, s.blame(err)
}

// CheckRoom is the store's own, which embedding would hide.
func (s Store) CheckRoom(ctx context.Context) error { return capacity.Check(ctx, s.Store) }

// Now is the store's own time, or else this host's.
func (s Store) Now(ctx context.Context) (time.Time, error) {
	now, err := clock.Read(ctx, s.Store)
	return now, s.blame(err)
}

// UsesHostClock reports whether the store has no clock of its own.
func (s Store) UsesHostClock() bool { return clock.IsHosts(s.Store) }

// Change reads a record, which may be absent, and writes what edit makes of its
// own copy, until a write is acknowledged. It writes nothing if edit says so.
func (s Store) Change(ctx context.Context, name string, edit func(*stored.Record) (write bool, _ error)) error {
	for try := 1; ; try++ {
		read, err := s.Read(ctx, name)
		if err != nil {
			return err
		}
		rec := read.Clone()
		if write, err := edit(&rec); !write || err != nil {
			return err
		}
		rec.Name, rec.Version = name, read.Version
		if _, err = s.Put(ctx, store.Record(rec)); !errors.Is(err, store.ErrConflict) || try == conflictTries {
			return s.blame(err)
		}
		if err := wait.For(ctx, time.Duration(try)*conflictDelay); err != nil {
			return err
		}
	}
}

func (s Store) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.Name, err)
}

// Each runs work for every item, a few at once, and stops at the first error. Progress may be nil.
func Each[T any](ctx context.Context, items []T, stage string, progress Progress, work func(context.Context, T) error) error {
	var (
		mu   sync.Mutex
		done int
	)
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		if working.Err() != nil {
			break
		}
		group.Go(func() error {
			err := work(working, item)
			mu.Lock()
			defer mu.Unlock()
			if err == nil && progress != nil {
				done++
				progress(stage, done, len(items))
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
