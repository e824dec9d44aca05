// Package stored says what the attributes of Firn's records are, how a record is
// fenced, and what two copies of one record amount to. It does no I/O.
//
// All names here are stored, so they never change.
package stored

import (
	"errors"
	"fmt"
	"maps"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
)

// A Record is a store.Record, for the packages that store itself imports.
type Record struct {
	Name    string
	Mark    int64
	Version int64
	Attrs   map[string]string
}

// Exists reports whether r was found. An absent record has version 0.
func (r Record) Exists() bool { return r.Version != 0 }

// Clone returns r with attributes of its own, which may be written to.
func (r Record) Clone() Record {
	attrs := make(map[string]string, len(r.Attrs))
	maps.Copy(attrs, r.Attrs)
	r.Attrs = attrs
	return r
}

// SameContent reports whether two records differ in nothing but their versions.
func SameContent(a, b Record) bool {
	return a.Exists() == b.Exists() && a.Mark == b.Mark && maps.Equal(a.Attrs, b.Attrs)
}

// True is the value of an attribute that is either present or absent.
const True = "true"

// Format is the mark of a meta record.
const Format = 1

// RefuseNewerFormat returns an error if r, a meta record, is of a format that this release does not know.
func (r Record) RefuseNewerFormat() error {
	if r.Mark <= Format {
		return nil
	}
	namespace, _ := names.Split(r.Name)
	return fmt.Errorf("%w: namespace %q has format %d and this Firn knows format %d; upgrade Firn", firn.ErrMismatch, namespace, r.Mark, Format)
}

// Layout is the attribute of a meta record: the layout, spelled out.
const Layout = "layout"

// The attributes of a worker's record, whose mark is its ceiling in Unix ms.
const (
	Owner   = "owner"   // the holder's random token; absent once released
	Holder  = "holder"  // who that is, for people
	Address = "address" // where it serves gRPC
	Renewed = "renewed" // its wall clock at the last write, Unix ms
	Floor   = "floor"   // the time from which it may issue, Unix ms
	Pinned  = "pinned"  // the last holder was pinned
	Window  = "window"  // how long a pinned holder on a slow store may take to renew, ms
	Aside   = "aside"   // the number is out of leasing for good
)

// The attributes of a key's record, whose mark is its first unreserved ID.
const (
	Step     = "step"
	Halted   = "halted"   // present on a halted key: the highest mark that any process has noted
	Grants   = "grants"   // where the last range of each recent holder ends
	Since    = "since"    // Grants says nothing of ranges that end at or below this
	Recalled = "recalled" // ranges that end at or below this must be dropped
	Family   = "family"   // the prefix of the family that created the key

	// Apart makes the record a signpost: the key is under names.Counters, and this mark of 2^63-1 keeps older releases out.
	Apart = "apart"
	Last  = "last" // in the signpost of a plain key that was retired: its mark then
)

// The settings of a key or a family, with Step.
const (
	Start          = "start"
	Max            = "max"
	Period         = "period"
	Digits         = "digits"
	Zone           = "zone"
	Ordered        = "ordered"
	LabelFormat    = "format"
	EarlierFormats = "formats"
	Retired        = "retired"
	Revision       = "revision" // rises with each change of the settings
)

// changeable are the settings that a revision covers.
var changeable = []string{Step, Max, LabelFormat, EarlierFormats, Retired, Revision}

// The attributes of a space's record, whose mark is its revision.
const (
	SpaceName = "space"
	PartOf    = "part-of" // in a store of keys only: the spaces, apart by blanks, whose keys they are
	Workers   = "workers" // LO-HI, the only worker numbers that any process may take

	KeysID    = "keys-id" // tells apart the places where servers keep this space's keys
	KeysPlace = "keys"    // that place, for people

	KeyChanges = "key-changes" // counts the changes of keys' settings
	ChangedKey = "changed-key" // the key of the last

	Pair     = "mirror" // present while the space is mirrored; names the pair of stores
	Synced   = "synced" // True once both stores have been brought up to date; Outdated if one has been empty since
	Outdated = "outdated"
	Syncing  = "syncing"  // names the sync under way; an emptied store removes it
	Follows  = "follows"  // the pair or the move after which this store went on alone
	Arriving = "arriving" // names the move that is still copying into this store

	Lost      = "lost"      // what showed that the store has lost writes; a recovery removes it
	LostAt    = "lost-at"   // when, in Unix ms
	Emptied   = "emptied"   // the loss took this record too
	Recovered = "recovered" // no worker may be used for a time before this, in Unix ms

	// ViaMirror is never stored. A mirror adds it to what it reads, so that the news gets through
	// whatever a program wraps the mirror in. It is True, or Alone if only one store is still used.
	ViaMirror = "via-mirror"
	Alone     = "alone"
)

// ErrHalfWritten is part of the error for a write that only one store of a mirror acknowledged.
var ErrHalfWritten = errors.New("only the first store of the mirror took the write")
