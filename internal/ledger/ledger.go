// Package ledger is the contract between package segment and whatever grants
// its ranges: Firn's own store, another system's table, or a remote server.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/space"
)

const (
	// DefaultStep is the step of a key that names none.
	DefaultStep = keyspec.DefaultStep

	// MaxRange is the most IDs that one reservation asks for.
	MaxRange = keyspec.MaxStep
)

// Settings is what a segment.Option changes. Because the type is internal,
// Firn's own packages can write options that users cannot.
type Settings struct {
	Namespace  string
	Space      *string
	Logger     *slog.Logger
	NoPrefetch bool
	IdleChecks bool

	// Member is made from Space, unless the process has one to share.
	Member *space.Member

	// Ledger, if set, serves in place of the store, which may then be nil.
	Ledger Ledger

	// Controls, if set, is filled in by segment.New.
	Controls *Controls
}

// Controls are what an allocator lets Firn's own packages do, beyond its methods.
type Controls struct {
	// DropHeld gives up the IDs of all keys, and those of the reservations under way.
	DropHeld func()

	// Introduce tells a key its kind, unless it has had one from the ledger.
	Introduce func(key string, kind *keyspec.Kind)
}

// ControlsTo returns the segment.Option that fills in c.
func ControlsTo(c *Controls) func(*Settings) { return func(s *Settings) { s.Controls = c } }

// Use returns the segment.Option that takes ranges from l.
func Use(l Ledger) func(*Settings) { return func(s *Settings) { s.Ledger = l } }

// As returns the segment.Option for taking part in the space as member.
func As(member *space.Member) func(*Settings) { return func(s *Settings) { s.Member = member } }

// A Ledger keeps a mark for each key. Its methods are safe for concurrent use
// and return when their context ends. Keys and numbers are checked before they
// get here.
//
// An error that wraps firn.ErrUnknownKey, ErrKeyExists, ErrHalted, ErrExhausted,
// ErrInvalid, ErrMismatch, ErrClock or ErrClosed is an answer and goes to the caller as it is.
// Any other is trouble that may pass: it is reported as firn.ErrUnavailable, and a
// reservation is tried again.
type Ledger interface {
	// Get describes a key before its first use. Only Name, Step, Kind, Family and Unborn are read.
	Get(ctx context.Context, key string) (Entry, error)

	// Reserve grants a range that nobody else is ever granted. The range may be
	// shorter than asked, though not empty, and may lie below an earlier one.
	Reserve(ctx context.Context, req Request) (Grant, error)

	// Check fails as Reserve would if the key is halted or has lost the caller's last
	// grant, but reserves nothing. The Grant has no range.
	Check(ctx context.Context, req Request) (Grant, error)

	// Create adds a key whose first ID is start.
	Create(ctx context.Context, key string, start, step int64) error

	// Advance raises the key's mark and lifts its halt.
	Advance(ctx context.Context, key string, to int64) error

	// Recover raises the key's mark to [Entry.Recovered], lifts its halt, and
	// recalls the ranges below if it can. It returns the new mark.
	Recover(ctx context.Context, key string, by int64) (mark int64, err error)

	// List describes every key, retired or not, and every family, in byte order.
	List(ctx context.Context) ([]Entry, error)
}

// A Catalog is a Ledger whose keys can have more settings than a step.
// Its methods, with Advance and Recover, also take the name of a family.
type Catalog interface {
	Ledger

	// Define adds a key or a family.
	Define(ctx context.Context, name string, spec keyspec.Spec) error

	// Describe is Get for any key that exists, with all of the Entry.
	Describe(ctx context.Context, name string) (Entry, error)

	// Change lets edit set the Spec and Retired of the key's Entry, and stores them if that is safe.
	Change(ctx context.Context, name string, edit func(*Entry)) error

	// Page describes some keys, retired or not, and returns the cursor for the rest, or "".
	Page(ctx context.Context, q Query) (entries []Entry, next string, err error)
}

// A Query asks for a page of keys.
type Query struct {
	// Prefix starts the name of each key. Without one, the families stand for their keys, unless Members is set.
	Prefix  string
	Members bool

	Cursor string
	Limit  int

	walking bool // all pages are wanted
}

// An Entry describes a key or a family.
type Entry struct {
	// Name is the ledger's own spelling, which a table that ignores letter case
	// may have in another form than the one asked for.
	Name        string
	Mark        int64
	Step        int64
	Halted      bool
	HighestMark int64

	Spec    keyspec.Spec
	Kind    *keyspec.Kind // nil if the ledger has only plain keys, or the Spec is unreadable
	At      time.Time     // the ledger's time, if the key is dated
	hostAt  time.Time     // this host's at that moment
	Retired bool
	Family  string // the prefix of the family that created the key
	Unborn  bool   // its family will create it at its first reservation
}

// A Request asks for a range.
type Request struct {
	Key string

	// Count is 1 to MaxRange.
	Count int64

	// Granted is the end of the highest range that this process was granted for
	// the key, or 0. A mark below it means that writes were lost.
	Granted int64

	// Space is that of the Grant which ended at Granted.
	Space string

	// Step is the key's step as last seen.
	Step int64

	// Halted tells that this process already knows of a halt, which then needs no confirming.
	Halted bool

	// Secondhand tells that Granted is a client's word for a range that any server may have given it.
	Secondhand bool

	// Kind is the key's as last seen, or nil.
	Kind *keyspec.Kind

	// Size, if set, replaces Count for a key that is ordered or limited. A ledger calls
	// it just before each write, and returns [ErrNotNeeded] if the answer is 0.
	Size func(kind *keyspec.Kind, room keyspec.Room) int64

	// Turn, if set, is the same in all reservations of a key, which come one at a time.
	Turn *Turn
}

// ErrNotNeeded ends a reservation that no caller is left for.
var ErrNotNeeded = errors.New("no IDs are needed")

// maxSecondhandGap is more than a key can lose. A client that claims a range further
// above the mark is mistaken, and must not make the key skip that far.
const maxSecondhandGap = 1 << 40

// IsAbove reports whether the last grant reaches beyond a mark, which then has gone back.
func (r Request) IsAbove(mark int64) bool {
	gap := r.Granted - max(mark, 0)
	return r.Granted > 0 && gap > 0 && (!r.Secondhand || gap <= maxSecondhandGap)
}

// A Grant answers a Request.
type Grant struct {
	Range

	// Space names the ID space of the range, if the ledger's ranges can be of several.
	Space string

	// Step is the key's step now, or 0 if the ledger does not know it.
	Step int64

	// Recalled tells the caller to drop its earlier ranges, after a recovery.
	Recalled bool

	// Retired is found by a check. A reservation fails instead.
	Retired bool

	// Kind is the key's now, or nil if the ledger does not know it.
	Kind *keyspec.Kind

	// Until is when, by this host's clocks, the date in the range gets out of date. It is zero if there is none.
	Until time.Time

	// Fullness is the share of a limited key's IDs that has been reserved.
	Fullness float64
}

// A Range is Count consecutive IDs.
type Range struct{ First, Count int64 }

// End returns the first ID after the range.
func (r Range) End() int64 { return r.First + r.Count }

// Cut returns the range that a reservation of count IDs takes at mark. It
// leaves out IDs below 1, and stops where the new mark would pass an int64.
func Cut(key string, mark, count int64) (Range, error) {
	first := max(mark, 1)
	if first == math.MaxInt64 {
		return Range{}, fmt.Errorf("%w: key %q has reached 2^63; move to a new key", firn.ErrExhausted, key)
	}
	return Range{First: first, Count: min(count, math.MaxInt64-first)}, nil
}

// CheckAdvance refuses to move the key's mark down, or to lift a halt with a
// mark that is known to have been reached before.
func (e Entry) CheckAdvance(to int64) error {
	if e.Halted && to <= e.HighestMark {
		return fmt.Errorf("%w: key %q had reached at least %d before its store lost writes; %d would repeat IDs. Instead, %s",
			firn.ErrInvalid, e.Name, e.HighestMark, to, space.Advice)
	}
	if to < e.Mark {
		return fmt.Errorf("%w: key %q is already at %d, and going back to %d would repeat IDs", firn.ErrInvalid, e.Name, e.Mark, to)
	}
	if e.Kind != nil {
		return e.Kind.CheckAdvance(e.Name, max(e.Mark, e.HighestMark), to, e.At)
	}
	return nil
}

// Recovered returns the mark that lies by above all that the key is known to have reached, or at the key's end.
func (e Entry) Recovered(by int64) int64 {
	return cmp.Or(e.Kind, new(keyspec.Kind)).Recovered(max(e.Mark, e.HighestMark, 0), by, e.At)
}

// Unknown returns the error for a key that was never created.
func Unknown(key string) error {
	return fmt.Errorf("%w %q: if it is new, create it first, with `firn keys create`; "+
		"if it has given IDs before, check the store and the namespace, and never start it again below those IDs", firn.ErrUnknownKey, key)
}

// Exists returns the error for a key that is created twice.
func Exists(key string) error {
	return fmt.Errorf("%w: %q; to raise its mark, use `firn keys advance`", firn.ErrKeyExists, key)
}

// ErrRetired is part of the error for a key that is retired.
var ErrRetired = errors.New("is retired")

// Retired returns the error for taking IDs of a retired key.
func Retired(key string) error {
	return fmt.Errorf("%w: %q %w; `firn keys retire --undo` brings it back, above its old IDs", firn.ErrUnknownKey, key, ErrRetired)
}

// Halted returns the error for a key whose mark fell after it had reached highest.
func Halted(key string, highest int64) error {
	return fmt.Errorf("%w: the store lost writes to %q, which had reached at least %d; %s", firn.ErrHalted, key, highest, space.Advice)
}

// ErrLost is part of the error for a halt that this very call has found.
var ErrLost = errors.New("a range was lost")

// Lost is [Halted] for a loss that nobody else may know of yet.
func Lost(key string, highest int64) error { return lostError{Halted(key, highest)} }

type lostError struct{ error }

func (e lostError) Unwrap() []error { return []error{e.error, ErrLost} }
