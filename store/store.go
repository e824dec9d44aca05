// Package store is the contract between Firn and the place that remembers what
// has been reserved. A store holds named marks and moves them by
// compare-and-swap; it knows nothing about IDs.
//
// Firn relies on one thing: a write that was acknowledged is never lost. Where
// a failover or a restore could break that, [Mirror] joins two stores, and it is
// enough that either one keeps its writes.
//
// Reads may be stale, and any call may fail with its outcome unknown.
// Package storetest checks an implementation against this contract.
package store

import (
	"context"
	"errors"
	"time"
)

// MaxNameBytes is the longest record name that every store holds.
const MaxNameBytes = 512

var (
	// ErrNotFound reports that no record has the name.
	ErrNotFound = errors.New("record not found")

	// ErrConflict reports that the record's version is not the one given. It
	// does not prove that nothing was written: a driver may have retried a
	// write whose reply it lost, or one store of a [Mirror] may have taken it.
	ErrConflict = errors.New("record was changed by another writer")
)

// A Record is one named mark. Records never expire and are never deleted.
type Record struct {
	// Name is case-sensitive UTF-8 without NUL, 1 to [MaxNameBytes] bytes.
	Name string

	// Mark is the first value that nobody has reserved.
	Mark int64

	// Version is positive and rises with every write to the record, by any
	// amount. Zero stands for a record that does not exist.
	Version int64

	// Attrs holds a few short UTF-8 strings, under 4 KiB in all.
	Attrs map[string]string
}

// A Store keeps records. Its methods are safe for concurrent use and return
// when their context ends.
type Store interface {
	// Get returns the named record, or [ErrNotFound].
	Get(ctx context.Context, name string) (Record, error)

	// List returns the records whose names start with prefix, in byte order of their names.
	List(ctx context.Context, prefix string) ([]Record, error)

	// Put writes rec if the stored version is still rec.Version, so version 0
	// creates it, and returns the new version once the write is durable.
	// Otherwise it returns [ErrConflict]. After any error the caller has been
	// granted nothing, even if a later read shows the write.
	Put(ctx context.Context, rec Record) (version int64, err error)
}

// A Clock is a Store that can tell its own time. Firn uses it to date keys, and to keep
// a host with a wrong clock from claiming workers; uniqueness does not depend on it.
//
// A store whose time is merely this host's can say so with a method
// UsesHostClock() bool. It then counts as a store without a clock.
type Clock interface {
	Now(ctx context.Context) (time.Time, error)
}
