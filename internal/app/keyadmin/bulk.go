package keyadmin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyfile"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/ledger"
)

// callsAtOnce is how many keys of a file are read or created together.
const callsAtOnce = 8

// Missing returns the rows whose keys do not exist yet. It writes nothing. If some
// exist with other settings, or cannot be created, the error is their [keyfile.Faults].
func (k *Keys) Missing(ctx context.Context, rows []*keyfile.Row) (missing []*keyfile.Row, err error) {
	absent, clashes := make([]bool, len(rows)), make([]error, len(rows))
	err = forEach(ctx, rows, func(i int) error {
		key, err := k.backend.describe(ctx, rows[i].Key)
		if absent[i] = errors.Is(err, firn.ErrUnknownKey); absent[i] {
			return nil
		}
		clashes[i] = compare(key, rows[i].New)
		return err
	})
	if err != nil {
		return nil, err
	}
	families, err := k.Families(ctx)
	if err != nil {
		return nil, err
	}
	var faults keyfile.Faults
	prefixes := families.prefixes()
	for i, row := range rows {
		if absent[i] && row.Family {
			if clashes[i] = ledger.CheckNewFamily(row.Key, prefixes); clashes[i] == nil {
				prefixes = append(prefixes, row.Key)
			}
		}
		if clashes[i] != nil {
			faults.Add(row.Line, clashes[i])
		} else if absent[i] {
			missing = append(missing, row)
		}
	}
	return missing, faults.Err()
}

// compare says how a key differs from the one that a row would create.
func compare(have, want keyjson.Key) error {
	if have.Retired {
		return fmt.Errorf("key %q exists, and is retired; 'firn keys retire --undo' brings it back", want.Key)
	}
	var differences []string
	for _, setting := range []struct {
		name       string
		have, want any
	}{
		{"step", have.Step, want.Step}, {"max", have.Max, want.Max}, {"period", have.Period, want.Period}, {"digits", have.Digits, want.Digits},
		{"zone", have.Zone, want.Zone}, {"format", have.Format, want.Format}, {"ordered", have.Ordered, want.Ordered}, {"family", have.Family, want.Family},
	} {
		if setting.have != setting.want {
			differences = append(differences, fmt.Sprintf("its %s is %s, not %s", setting.name, settingText(setting.have), settingText(setting.want)))
		}
	}
	// A key does not keep its start, so all that can be known is whether it has got that far.
	if max(have.Mark, have.Next) < want.Mark {
		differences = append(differences, fmt.Sprintf("its mark, %d, is below the start %d", have.Mark, want.Mark))
	}
	if len(differences) == 0 {
		return nil
	}
	return fmt.Errorf("key %q exists with other settings: %s", want.Key, strings.Join(differences, "; "))
}

func settingText(value any) string {
	if text := fmt.Sprintf("%#v", value); text != "0" && text != `""` {
		return text
	}
	return "none"
}

// CreateAll creates the keys of rows, and stops at the first failure. It tells done, one call at a
// time, of each key that it created, and whether that is a family with no mirror.
func (k *Keys) CreateAll(ctx context.Context, rows []*keyfile.Row, done func(row *keyfile.Row, unmirrored bool)) error {
	// Another system's table takes only plain keys. With those last, its refusal comes before any is created.
	isPlain := func(row *keyfile.Row) bool { return row.Settings == keyjson.Settings{} }
	groups := map[bool][]*keyfile.Row{}
	for _, row := range rows {
		groups[isPlain(row)] = append(groups[isPlain(row)], row)
	}
	var telling sync.Mutex
	for _, group := range [][]*keyfile.Row{groups[false], groups[true]} {
		err := forEach(ctx, group, func(i int) error {
			row := group[i]
			unmirrored, err := k.backend.create(ctx, row.Definition)
			if errors.Is(err, firn.ErrKeyExists) { // someone else was quicker
				key, err := k.backend.describe(ctx, row.Key)
				return cmp.Or(err, compare(key, row.New))
			}
			if err == nil {
				telling.Lock()
				defer telling.Unlock()
				done(row, unmirrored)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// forEach does work for each row until some fails, and lets the calls in progress finish. Its error names the line.
func forEach(ctx context.Context, rows []*keyfile.Row, work func(i int) error) error {
	calls, untilFailure := errgroup.WithContext(ctx)
	calls.SetLimit(callsAtOnce)
	for i := 0; i < len(rows) && untilFailure.Err() == nil; i++ {
		calls.Go(func() error {
			if err := work(i); err != nil {
				return fmt.Errorf("line %d: %w", rows[i].Line, err)
			}
			return nil
		})
	}
	return cmp.Or(calls.Wait(), ctx.Err())
}
