// Package ledger is the contract between package segment and whatever grants
// its ranges: Firn's own store, another system's table, or a remote server.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/space"
)

const (
	// DefaultStep is the step of a key that names none.
	DefaultStep = 1000

	// MaxRange is the most IDs that one reservation asks for.
	MaxRange = 100_000_000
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
}

// Use returns the segment.Option that takes ranges from l.
func Use(l Ledger) func(*Settings) { return func(s *Settings) { s.Ledger = l } }

// As returns the segment.Option for taking part in the space as member.
func As(member *space.Member) func(*Settings) { return func(s *Settings) { s.Member = member } }

// A Ledger keeps a mark for each key. Its methods are safe for concurrent use
// and return when their context ends. Keys and numbers are checked before they
// get here.
//
// An error that wraps firn.ErrUnknownKey, ErrKeyExists, ErrHalted, ErrExhausted,
// ErrInvalid, ErrMismatch or ErrClosed is an answer and goes to the caller as it is.
// Any other is trouble that may pass: it is reported as firn.ErrUnavailable, and a
// reservation is tried again.
type Ledger interface {
	// Get describes a key before its first use. Only Name and Step are read.
	Get(ctx context.Context, key string) (Entry, error)

	// Reserve grants a range that nobody else is ever granted. The range may be
	// shorter than asked, though not empty, and may lie below an earlier one.
	Reserve(ctx context.Context, req Request) (Grant, error)

	// Check fails as Reserve would if the key is halted or has lost the caller's last
	// grant, but reserves nothing. It reports whether that grant has been recalled.
	Check(ctx context.Context, req Request) (recalled bool, err error)

	// Create adds a key whose first ID is start.
	Create(ctx context.Context, key string, start, step int64) error

	// Advance raises the key's mark and lifts its halt.
	Advance(ctx context.Context, key string, to int64) error

	// Recover raises the key's mark to [Entry.Recovered], lifts its halt, and
	// recalls the ranges below if it can. It returns the new mark.
	Recover(ctx context.Context, key string, by int64) (mark int64, err error)

	// List describes every key, in byte order.
	List(ctx context.Context) ([]Entry, error)
}

// An Entry describes a key. Its fields are those of segment.KeyInfo.
type Entry struct {
	// Name is the ledger's own spelling, which a table that ignores letter case
	// may have in another form than the one asked for.
	Name        string
	Mark        int64
	Step        int64
	Halted      bool
	HighestMark int64
}

// A Request asks for a range.
type Request struct {
	Key string

	// Count is 1 to MaxRange.
	Count int64

	// Granted is the end of the highest range that this process was granted for
	// the key, or 0. A mark below it means that writes were lost.
	Granted int64

	// Step is the key's step as last seen.
	Step int64

	// Halted tells that this process already knows of a halt, which then needs no confirming.
	Halted bool

	// Secondhand tells that Granted is a client's word for a range that any server may have given it.
	Secondhand bool
}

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

	// Step is the key's step now, or 0 if the ledger does not know it.
	Step int64

	// Recalled tells the caller to drop its earlier ranges, which a recovery has recalled.
	Recalled bool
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
	return nil
}

// Recovered returns the mark that lies by above all that the key is known to have reached, or at the key's end.
func (e Entry) Recovered(by int64) int64 {
	highest := max(e.Mark, e.HighestMark, 0)
	return highest + min(by, math.MaxInt64-highest)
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
