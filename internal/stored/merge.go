package stored

import (
	"fmt"
	"maps"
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
	if !a.Exists() || b.Exists() && b.Mark > a.Mark || b.Attrs[Apart] != "" && a.Attrs[Apart] == "" {
		high, low = b, a
	}
	merged := high.Clone()
	namespace, kind := names.Split(high.Name)
	switch {
	case (kind == names.KeyKind || kind == names.CounterKind) && !SameContent(a, b):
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
	case names.KeyKind, names.CounterKind, names.FamilyKind:
		mergeHalts(merged, low)
		mergeSettings(merged, low)
		mergeSignpost(merged, low)
	case names.FamilyIndexKind:
		maps.Copy(merged.Attrs, low.Attrs)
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

// mergeSettings takes the later revision, whatever the marks.
func mergeSettings(merged, low Record) {
	if low.Number(Revision) <= merged.Number(Revision) {
		return
	}
	for _, attr := range changeable {
		if merged.Attrs[attr] = low.Attrs[attr]; low.Attrs[attr] == "" {
			delete(merged.Attrs, attr)
		}
	}
}

// mergeSignpost keeps the higher true mark. A signpost may have landed late, in a store that had gone back.
func mergeSignpost(merged, low Record) {
	last := low.Mark
	if low.Attrs[Apart] != "" {
		last = low.Number(Last)
	}
	if merged.Attrs[Apart] != "" && last > merged.Number(Last) {
		merged.Attrs[Last] = strconv.FormatInt(last, 10)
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
