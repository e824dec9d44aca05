package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store/internal/paging"
)

// Memory is a Store for tests: it forgets everything when the process ends, so
// IDs reserved from it repeat after a restart. The zero value is an empty store.
type Memory struct {
	mu      sync.Mutex
	records map[string]Record
}

// Get returns a copy of the named record, or [ErrNotFound]. It never waits.
func (m *Memory) Get(ctx context.Context, name string) (Record, error) {
	if err := ctx.Err(); err != nil {
		return Record{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	rec, ok := m.records[name]
	if !ok {
		return Record{}, ErrNotFound
	}
	return rec.clone(), nil
}

// List returns copies of the records whose names start with prefix, in byte
// order of their names. It never waits.
func (m *Memory) List(ctx context.Context, prefix string) ([]Record, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []Record
	for name, rec := range m.records {
		if strings.HasPrefix(name, prefix) {
			found = append(found, rec.clone())
		}
	}
	slices.SortFunc(found, func(a, b Record) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

// Page returns copies of one page of the records that q asks for, in byte order
// of their names. It never waits.
func (m *Memory) Page(ctx context.Context, q Query) (records []Record, next string, err error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	records, next, err = paging.Cut(maps.All(m.records), q.Wants, q.Limit)
	for i, rec := range records {
		records[i] = rec.clone()
	}
	return records, next, err
}

// Put writes rec if the stored version is still rec.Version, and returns the
// new version. Otherwise it returns [ErrConflict]. It never waits.
func (m *Memory) Put(ctx context.Context, rec Record) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if err := names.CheckRecord(rec.Name); err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records[rec.Name].Version != rec.Version {
		return 0, ErrConflict
	}
	if m.records == nil {
		m.records = make(map[string]Record)
	}
	rec.Version++
	m.records[rec.Name] = rec.clone()
	return rec.Version, nil
}

func (r Record) clone() Record {
	r.Attrs = maps.Clone(r.Attrs)
	return r
}
