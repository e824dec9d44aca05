// Package lossy has an in-memory store that loses writes on demand, and links
// to a store that are slow, die, or let a test step in.
package lossy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/firn/firn/store"
)

// ErrDown is the error of a store or a link that is cut off.
var ErrDown = errors.New("connection refused")

// A Store counts versions per record, so it reuses them after it has gone back. The zero value is empty.
type Store struct {
	mu      sync.Mutex
	records map[string]store.Record
	down    bool
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, name string) (store.Record, error) {
	if err := s.reach(ctx); err != nil {
		return store.Record{}, err
	}
	if rec := s.Peek(name); rec.Version != 0 {
		return rec, nil
	}
	return store.Record{}, store.ErrNotFound
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context, prefix string) ([]store.Record, error) {
	if err := s.reach(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.All(), func(rec store.Record) bool { return !strings.HasPrefix(rec.Name, prefix) }), nil
}

// Put implements [store.Store].
func (s *Store) Put(ctx context.Context, rec store.Record) (int64, error) {
	if err := s.reach(ctx); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.records[rec.Name].Version != rec.Version {
		return 0, store.ErrConflict
	}
	return s.set(rec), nil
}

func (s *Store) reach(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return ErrDown
	}
	return ctx.Err()
}

func (s *Store) set(rec store.Record) (version int64) {
	if s.records == nil {
		s.records = map[string]store.Record{}
	}
	rec.Version = s.records[rec.Name].Version + 1
	s.records[rec.Name] = clone(rec)
	return rec.Version
}

func clone(rec store.Record) store.Record {
	rec.Attrs = maps.Clone(rec.Attrs)
	return rec
}

// Set writes a record whatever its version. The attributes are names and values in turn.
func (s *Store) Set(name string, mark int64, attrs ...string) {
	rec := store.Record{Name: name, Mark: mark, Attrs: map[string]string{}}
	for pair := range slices.Chunk(attrs, 2) {
		rec.Attrs[pair[0]] = pair[1]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(rec)
}

// Peek returns a record, or the zero one, even if the store is down.
func (s *Store) Peek(name string) store.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return clone(s.records[name])
}

// All returns every record in order, even if the store is down.
func (s *Store) All() (all []store.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.records)) {
		all = append(all, clone(s.records[name]))
	}
	return all
}

// Backup returns a copy of the store, versions included.
func (s *Store) Backup() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Store{records: maps.Clone(s.records)}
}

// Restore loses every write since the backup.
func (s *Store) Restore(backup *Store) {
	records := backup.Backup().records
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records = records
}

// Wipe loses every write.
func (s *Store) Wipe() { s.Restore(new(Store)) }

// SetDown makes every call fail, or work again.
func (s *Store) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}
