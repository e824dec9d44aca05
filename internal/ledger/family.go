package ledger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
)

const (
	// indexLife is how long a read of the index serves. Creating a family waits that long, so it then works everywhere.
	// Shortly before its end one caller reads again, while the others go on.
	indexLife = 500 * time.Millisecond

	maxFamilies = 1000
)

// A familyIndex knows the lengths of the families' prefixes, so that a key's family is found without a listing.
type familyIndex struct {
	lengths []int
	readAt  time.Time
	renewed atomic.Bool
}

func (l *storeLedger) prefixLengths(ctx context.Context) ([]int, error) {
	if last := l.index.Load(); last != nil {
		if age := time.Since(last.readAt); age < indexLife*4/5 || age < indexLife && last.renewed.Swap(true) {
			return last.lengths, nil
		}
	}
	index := &familyIndex{readAt: time.Now()}
	rec, err := l.read(ctx, names.FamilyIndex(l.namespace), "")
	if err != nil {
		return nil, err
	}
	for text := range rec.Attrs {
		if length, err := strconv.Atoi(text); err == nil && length > 0 {
			index.lengths = append(index.lengths, length)
		}
	}
	slices.Sort(index.lengths)
	l.index.Store(index)
	return index.lengths, nil
}

// familyOf returns the family whose prefix starts key. It may be absent.
// Two that were created at the same moment can overlap, and then the longer prefix counts.
func (l *storeLedger) familyOf(ctx context.Context, key string) (record, error) {
	lengths, err := l.prefixLengths(ctx)
	for _, length := range slices.Backward(lengths) {
		if length > len(key) || !utf8.ValidString(key[:length]) {
			continue
		}
		if family, err := l.read(ctx, l.families, key[:length]); err != nil || family.Exists() {
			return family, err
		}
	}
	return record{}, err
}

func (l *storeLedger) listFamilies(ctx context.Context) ([]record, error) {
	if lengths, err := l.prefixLengths(ctx); len(lengths) == 0 {
		return nil, err
	}
	listed, err := l.store.List(ctx, l.families)
	if err != nil {
		return nil, err
	}
	return recordsOf(listed, l.families)
}

// CheckNewFamily says why a namespace that has the other families can take none with this prefix.
func CheckNewFamily(prefix string, others []string) error {
	for _, other := range others {
		if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
			return fmt.Errorf("families %q and %q would share keys; neither prefix may start the other", other, prefix)
		}
	}
	if len(others) >= maxFamilies {
		return fmt.Errorf("a namespace has at most %d families", maxFamilies)
	}
	return nil
}

func (l *storeLedger) defineFamily(ctx context.Context, prefix string, spec keyspec.Spec) error {
	l.index.Store(nil)
	defer l.index.Store(nil) // another process may have won a race for the prefix
	others, err := l.listFamilies(ctx)
	if err != nil {
		return err
	}
	prefixes := make([]string, len(others))
	for i, other := range others {
		if prefixes[i] = other.key; other.key == prefix {
			return existing(other)
		}
	}
	if err := CheckNewFamily(prefix, prefixes); err != nil {
		return fmt.Errorf("%w: %w", firn.ErrInvalid, err)
	}
	findIndex := func() (record, error) { return l.read(ctx, names.FamilyIndex(l.namespace), "") }
	err = l.update(ctx, nil, findIndex, func(index *record) error {
		index.Attrs[strconv.Itoa(len(prefix))] = stored.True
		return nil
	})
	if err != nil {
		return err
	}
	family := record{Record: stored.Record{Name: l.families + prefix, Mark: spec.Start}.Clone(), key: prefix}
	spec.Write(family.Record)
	if err := l.create(ctx, family); err != nil {
		return err
	}
	return wait.For(ctx, indexLife)
}
