// Package mirroring brings the two stores of a mirror up to date: once, for
// `firn store sync`, and for as long as a server runs.
package mirroring

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// writeTime is how long a difference must last. Every write is in one store before it is in the other.
const writeTime = time.Second

// A Pair is a mirror, with each of its stores.
type Pair struct {
	records.Store
	Halves [2]records.Store
}

// NewPair returns the mirror of two stores.
func NewPair(first, second records.Store) Pair {
	return pairVia(first, second, store.Mirror(first.Store, second.Store))
}

func pairVia(first, second records.Store, mirror store.Store) Pair {
	return Pair{records.Store{Store: mirror, Name: first.Name + " with its mirror " + second.Name}, [2]records.Store{first, second}}
}

// A Result says what a sync found.
type Result struct {
	Records int    // in the namespace
	Behind  [2]int // records that were brought up to date, by the store that was behind
	First   bool   // the pair had never been synced, so differences were to be expected

	next string // the first name that was not compared, or ""
}

// Repaired returns how many records were written.
func (r Result) Repaired() int { return r.Behind[0] + r.Behind[1] }

type copies [2]stored.Record

func (c copies) differ() bool { return !stored.SameContent(c[0], c[1]) }

// behind returns which store needs the other's copy.
func (c copies) behind() int {
	switch {
	case !c[1].Exists() || c.released(0):
		return 1
	case !c[0].Exists() || c.released(1) || c[0].Mark < c[1].Mark:
		return 0
	case c[0].Mark == c[1].Mark && c[0].Number(stored.Revision) < c[1].Number(stored.Revision):
		return 0
	}
	if _, kind := names.Split(c[0].Name); kind == names.FamilyIndexKind && len(c[0].Attrs) < len(c[1].Attrs) {
		return 0
	}
	return 1
}

// released reports whether one side has the release of the claim that the other shows. That is the later write, with the lower mark.
func (c copies) released(side int) bool {
	own, other := c[side].Attrs, c[1-side].Attrs
	return own[stored.Floor] != "" && own[stored.Floor] == other[stored.Floor] && own[stored.Holder] == other[stored.Holder] &&
		own[stored.Renewed] == "" && other[stored.Renewed] != ""
}

// Sync brings every record of a mirrored namespace up to date in both stores.
// It is safe beside running servers, since it writes through the mirror.
func (p Pair) Sync(ctx context.Context, namespace string, progress records.Progress) (Result, error) {
	s, err := p.beginSync(ctx, namespace)
	if err != nil {
		return Result{}, err
	}
	result, err := p.repairAll(ctx, progress, store.Query{Prefix: names.All(namespace)}, math.MaxInt)
	if result.First = s.Attrs[stored.Synced] == ""; err != nil {
		return result, err
	}
	return result, p.endSync(ctx, namespace, s)
}

// CheckFits refuses to begin a mirror whose new store would get more records than it holds.
func (p Pair) CheckFits(ctx context.Context, namespace string) error {
	for side, half := range p.Halves {
		if capacity.MaxRecords(half.Store) == 0 {
			continue
		}
		// A store that is full already is the old one, and a mirror is the way out of it.
		s, err := space.Read(ctx, p, namespace)
		if err == nil && s.Attrs[stored.Synced] == "" && half.CheckRoom(ctx) == nil {
			err = half.CheckHolds(ctx, p.Halves[1-side], namespace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A difference is a record whose copies were not alike at these versions.
type difference struct {
	name     string
	versions [2]int64
}

// lasts reports whether the copies still differ, with no write through the mirror since.
func (d difference) lasts(now copies) bool {
	return now.differ() && (now[0].Version <= d.versions[0] || now[1].Version <= d.versions[1])
}

// repairAll rewrites the records whose difference lasts, among the first most that q wants.
func (p Pair) repairAll(ctx context.Context, progress records.Progress, q store.Query, most int) (result Result, _ error) {
	differences := func(visit func(difference) error) (err error) {
		result.Records = 0
		result.next, err = p.compare(ctx, q, most, func(name string, both copies) error {
			if result.Records++; !both.differ() {
				return nil
			}
			return visit(difference{name, [2]int64{both[0].Version, both[1].Version}})
		})
		return err
	}
	var behind [2]atomic.Int64
	_, err := records.InBatches(differences, progress, func(batch []difference, progress records.Progress) error {
		if err := wait.For(ctx, writeTime); err != nil {
			return err
		}
		// In a random order, so that servers who repair together share the work.
		rand.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
		return records.Each(ctx, batch, "copying", progress, func(ctx context.Context, was difference) error {
			now, err := p.read(ctx, was.name)
			if err != nil || !was.lasts(now) {
				return err
			}
			if err = p.Change(ctx, was.name, func(rec *stored.Record) (bool, error) { return rec.Exists(), nil }); err == nil {
				behind[now.behind()].Add(1)
			}
			return err
		})
	})
	result.Behind = [2]int{int(behind[0].Load()), int(behind[1].Load())}
	return result, err
}

// beginSync leaves a name in the space's record, or shares that of another sync.
// A store that is emptied from now on takes the name with it.
func (p Pair) beginSync(ctx context.Context, namespace string) (space.Space, error) {
	return space.Update(ctx, p, namespace, func(s space.Space) error {
		switch {
		case !s.ViaMirror() || !s.Mirrored():
			return fmt.Errorf("%w: namespace %q is not mirrored", firn.ErrMismatch, namespace)
		case s.Synced() || s.Attrs[stored.Syncing] != "":
			return space.ErrUnchanged
		}
		s.Attrs[stored.Syncing] = space.NewName()
		return nil
	})
}

func (p Pair) endSync(ctx context.Context, namespace string, began space.Space) error {
	_, err := space.Update(ctx, p, namespace, func(s space.Space) error {
		switch name := s.Attrs[stored.Syncing]; {
		case s.Synced() || !s.ViaMirror() || s.Attrs[stored.Pair] != began.Attrs[stored.Pair]:
			return space.ErrUnchanged
		case name == "" || name != began.Attrs[stored.Syncing]:
			return fmt.Errorf("%w: one store of the mirror was emptied during the sync; run it again", firn.ErrUnavailable)
		}
		delete(s.Attrs, stored.Syncing)
		s.Attrs[stored.Synced] = stored.True
		return nil
	})
	return err
}

func (p Pair) read(ctx context.Context, name string) (both copies, err error) {
	for side, half := range p.Halves {
		if both[side], err = half.Read(ctx, name); err != nil {
			break
		}
	}
	return both, err
}

// Rejoin lets a store that was dropped while it could not be reached, and so has
// no fence, be mirrored again. A mirror would otherwise keep to the other store.
func (p Pair) Rejoin(ctx context.Context, namespace string) error {
	both, err := p.read(ctx, names.Space(namespace))
	if err != nil {
		return err
	}
	for dropped, rec := range both {
		if rec.Fenced() {
			return fmt.Errorf("%w: store %s has been fenced for good; mirror onto an empty store", firn.ErrMismatch, p.Halves[dropped].Name)
		}
		if kept := both[1-dropped].Attrs; rec.Attrs[stored.Pair] == "" || rec.Attrs[stored.Pair] != kept[stored.Follows] || kept[stored.Pair] != "" {
			continue
		}
		s, err := space.Update(ctx, p.Halves[1-dropped], namespace, func(s space.Space) error {
			s.Attrs[stored.Pair] = space.NewName()
			return nil
		})
		if err != nil {
			return err
		}
		return p.Halves[dropped].Change(ctx, rec.Name, func(rec *stored.Record) (bool, error) {
			*rec = s.Clone()
			return true, nil
		})
	}
	return nil
}
