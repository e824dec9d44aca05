package stored

import (
	"fmt"
	"strconv"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
)

// Merge returns what two stores' copies of one record amount to, when either
// store may have lost writes and nobody knows which. Neither copy is a fence.
// The result exists if either copy does; its version has no other meaning.
func Merge(a, b Record) (Record, error) {
	// The higher mark covers every range that either store knows to be taken.
	high, low := a, b
	if !a.Exists() || b.Exists() && b.Mark > a.Mark {
		high, low = b, a
	}
	merged := high.Clone()
	namespace, kind := names.Split(high.Name)
	switch {
	case kind == names.KeyKind && !SameContent(a, b):
		// The higher copy may be a half-done write that never saw the latest grant, so its list proves nothing.
		delete(merged.Attrs, Grants)
		merged.Attrs[Since] = strconv.FormatInt(merged.Mark, 10)
	case kind == names.SpaceKind && !low.Exists():
		delete(merged.Attrs, Syncing)
		if merged.Attrs[Synced] != "" {
			merged.Attrs[Synced] = Outdated
		}
	}
	if !low.Exists() {
		return merged, nil // an absent record has no say
	}
	switch kind {
	case names.MetaKind:
		if high.Attrs[Layout] != low.Attrs[Layout] {
			return Record{}, fmt.Errorf("%w: namespace %q has layout %.200q in one store and %.200q in the other, so they hold different ID spaces",
				firn.ErrMismatch, namespace, a.Attrs[Layout], b.Attrs[Layout])
		}
	case names.SpaceKind:
		if high.Attrs[SpaceName] != low.Attrs[SpaceName] {
			return Record{}, fmt.Errorf("%w: namespace %q is space %.64s in one store and space %.64s in the other; a mirror starts out empty",
				firn.ErrMismatch, namespace, a.Attrs[SpaceName], b.Attrs[SpaceName])
		}
	case names.WorkerKind:
		mergeWorker(merged, low)
	case names.KeyKind:
		mergeHalts(merged, low)
	}
	return merged, nil
}

func mergeWorker(merged, low Record) {
	// A store that went back can show an owner who has lost the number since.
	if merged.Attrs[Owner] != low.Attrs[Owner] {
		delete(merged.Attrs, Owner)
	}
	// A worker that is set aside keeps mark 0, so it must count from the lower copy too.
	if low.Attrs[Aside] != "" {
		merged.Attrs[Aside], merged.Attrs[Holder] = True, low.Attrs[Holder]
	}
}

// mergeHalts takes the lower copy's halt only on a tie. Otherwise it has been lifted since, or came from a stale read.
func mergeHalts(merged, low Record) {
	if noted, halted := low.Attrs[Halted]; halted && low.Mark == merged.Mark {
		if _, also := merged.Attrs[Halted]; !also || low.Number(Halted) > merged.Number(Halted) {
			merged.Attrs[Halted] = noted
		}
	}
}

// Number returns an attribute as a number, or 0 if it is absent or unreadable.
func (r Record) Number(attr string) int64 {
	n, err := strconv.ParseInt(r.Attrs[attr], 10, 64)
	if err != nil {
		return 0
	}
	return n
}
