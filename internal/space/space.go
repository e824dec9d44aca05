// Package space keeps the record of an ID space: its name, what binds its
// processes, whether it is mirrored, and whether its store has lost writes.
// Through that record the processes of one space hear of each other's findings.
package space

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	readTimeout  = 5 * time.Second
	writeTimeout = 2 * readTimeout // a mirror writes to its stores in turn

	// A write that conflicts is tried this often, each time conflictDelay later than before.
	conflictTries = 16
	conflictDelay = 5 * time.Millisecond
)

// A Space is the record of one namespace's ID space. It need not exist.
type Space struct{ stored.Record }

// Name returns the space's name, or "" if it has none yet.
func (s Space) Name() string { return s.Attrs[stored.SpaceName] }

// PartOf names the spaces, with their workers in other stores, whose keys this store holds.
func (s Space) PartOf() []string { return strings.Fields(s.Attrs[stored.PartOf]) }

// Workers returns the worker numbers, inclusive, to which the space binds every process.
func (s Space) Workers() (lo, hi int64, bound bool) {
	_, err := fmt.Sscanf(s.Attrs[stored.Workers], "%d-%d", &lo, &hi)
	return lo, hi, err == nil
}

// Mirrored reports whether the space is meant to be in two stores.
func (s Space) Mirrored() bool { return s.Attrs[stored.Pair] != "" }

// Synced reports whether both stores of its mirror have been brought up to date since either was last empty.
func (s Space) Synced() bool { return s.Attrs[stored.Synced] == stored.True }

// ViaMirror reports whether the record was read from both stores of a mirror.
func (s Space) ViaMirror() bool { return s.Attrs[stored.ViaMirror] == stored.True }

// RecoveredMs returns the Unix millisecond from which workers may be used since the last recovery, or 0.
func (s Space) RecoveredMs() int64 { return s.Number(stored.Recovered) }

// NewName returns 16 random letters and digits, for a space, a pair of stores or a move.
func NewName() string { return strings.ToLower(rand.Text()[:16]) }

var namePattern = regexp.MustCompile(`^[a-z0-9]{1,64}$`)

// ParseName reads the name of a space as someone typed or pasted it.
func ParseName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !namePattern.MatchString(name) {
		// Not quoted: a URL with a password may have been given by mistake.
		return "", fmt.Errorf("%w: the name of a space is letters and digits, as `firn store init` prints it", firn.ErrInvalid)
	}
	return name, nil
}

// Wanted returns the name that an option gave, or "" if none did.
func Wanted(option *string) (string, error) {
	if option == nil {
		return "", nil
	}
	return ParseName(*option)
}

// Read returns a namespace's space as the store has it.
func Read(ctx context.Context, st store.Store, namespace string) (Space, error) {
	rec, err := get(ctx, st, names.Space(namespace))
	return Space{rec}, err
}

// CheckFormat refuses a namespace whose records this release may misread.
func CheckFormat(ctx context.Context, st store.Store, namespace string) error {
	meta, err := get(ctx, st, names.Meta(namespace))
	return cmp.Or(err, meta.RefuseNewerFormat())
}

func get(ctx context.Context, st store.Store, name string) (stored.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	rec, err := st.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		rec, err = store.Record{Name: name}, nil
	}
	return stored.Record(rec), explain("read "+name, err)
}

// ErrUnchanged is what the change of an [Update] returns to write nothing.
var ErrUnchanged = errors.New("nothing to write")

// Update reads a namespace's space, lets change edit its attributes, and writes
// it back with a higher revision, until a write is acknowledged.
func Update(ctx context.Context, st store.Store, namespace string, change func(Space) error) (Space, error) {
	for try := 1; ; try++ {
		read, err := Read(ctx, st, namespace)
		if err != nil {
			return read, err
		}
		next := Space{read.Clone()}
		if err := change(next); errors.Is(err, ErrUnchanged) {
			return read, nil
		} else if err != nil {
			return read, err
		}
		next.Mark++
		if next.Version, err = put(ctx, st, next); !errors.Is(err, store.ErrConflict) || try == conflictTries {
			return next, explain("write "+next.Record.Name, err)
		}
		if err := wait.For(ctx, time.Duration(try)*conflictDelay); err != nil {
			return read, explain("write "+next.Record.Name, err)
		}
	}
}

func put(ctx context.Context, st store.Store, s Space) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return st.Put(ctx, store.Record(s.Record))
}

// explain passes on a mirror's refusal, and calls any other failure one that may pass.
func explain(what string, err error) error {
	if err == nil || errors.Is(err, firn.ErrMismatch) || errors.Is(err, firn.ErrInvalid) {
		return err
	}
	return fmt.Errorf("%w: cannot %s: %w", firn.ErrUnavailable, what, err)
}

// Usable returns an error if the space has left this store, or has not all arrived in it.
func (s Space) Usable() error {
	if s.Attrs[stored.Arriving] != "" {
		namespace, _ := names.Split(s.Record.Name)
		return fmt.Errorf("%w: namespace %q is still being moved into this store; let `firn store move` finish, or run it again", firn.ErrMismatch, namespace)
	}
	return s.RefuseFence()
}

// RefuseHalfMirror returns an error if the space is mirrored, and was read from only one of its stores.
func (s Space) RefuseHalfMirror() error {
	if !s.Mirrored() || s.ViaMirror() {
		return nil
	}
	return fmt.Errorf("%w: space %s is mirrored, and this process has only one of its two stores; name both, or run `firn store unmirror` first",
		firn.ErrMismatch, s.Name())
}
