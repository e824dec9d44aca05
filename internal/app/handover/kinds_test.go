package handover_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/internal/testing/shop"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func allocator(f *fleet.Fleet, st store.Store) *segment.Allocator {
	keys, err := segment.New(st, segment.WithLogger(fleet.NoLog), segment.WithoutPrefetch())
	f.Must(err)
	f.Cleanup(func() { keys.Close() })
	return keys
}

func next(ctx context.Context, keys *segment.Allocator, name string) (firn.ID, error) {
	key, err := keys.Key(ctx, name)
	if err != nil {
		return 0, err
	}
	return key.NextID(ctx)
}

func TestEveryKindOfKeyMovesThoughTheMoveIsKilled(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		for writes, killed := 1, true; killed; writes++ {
			from, to := new(lossy.Store), new(lossy.Store)
			all := shop.Open(f, from)
			if killed = moveKilledAfter(f, writes, from, to); killed && to.Peek("default/space").Attrs["arriving"] != "" {
				_, err := next(f.Context(), allocator(f, to), "ticket:first")
				if !errors.Is(err, firn.ErrMismatch) && !errors.Is(err, firn.ErrUnknownKey) {
					f.Fatalf("after %d writes, the new store answers %v", writes, err)
				}
			}
			for range 2 { // the second time, the new store is in use
				f.Must(move(f, from, to))
				all.Trade(to)
				all.WantLeft(from)
			}
		}
	})
}

func TestFamiliesArriveAfterTheKeysAndTheSpaceLast(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		from := new(lossy.Store)
		shop.Open(f, from)
		var (
			mu    sync.Mutex
			kinds []string
		)
		f.Must(move(f, from, lossy.Link(new(lossy.Store), func(_ context.Context, call lossy.Call, do func() error) error {
			mu.Lock()
			defer mu.Unlock()
			if call.Write {
				kinds = append(kinds, strings.NewReplacer("counter", "key", "families", "family").Replace(strings.Split(call.Name, "/")[1]))
			}
			return do()
		})))
		if got := slices.Compact(kinds); !slices.Equal(got, []string{"space", "key", "family", "space"}) {
			f.Errorf("the new store got %v", got)
		}
	})
}

// The key is created unfenced, by a process that read its family just before the move. Another had read the space then.
func TestFamilysKeyCreatedJustAfterAMoveGivesNothing(t *testing.T) {
	for key, record := range map[string]string{"ticket:late": "default/key/ticket:late", "bill/late": "default/counter/bill/late"} {
		fleet.Seeds(t, 1, func(f *fleet.Fleet) {
			from, to := new(lossy.Store), new(lossy.Store)
			shop.Open(f, from)
			bystander := allocator(f, from)
			_, err := next(f.Context(), bystander, "ordered")
			f.Must(err)
			creator := allocator(f, lossy.Link(from, lossy.Before(lossy.Call{Name: record, Write: true}, func() { f.Must(move(f, from, to)) })))
			for _, keys := range []*segment.Allocator{creator, creator, bystander} {
				_, err = next(f.Context(), keys, key)
				wantRefusal(f, err, "has moved")
			}
			_, err = next(f.Context(), allocator(f, to), key)
			if f.Must(err); from.Peek(record).Version == 0 {
				f.Errorf("%s was never written, so the race was not run", record)
			}
		})
	}
}

func TestFenceThatIsLostBeforeTheCopyIsWrittenAgain(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		from, to := new(lossy.Store), new(lossy.Store)
		all, listings := shop.Open(f, from), 0
		was := from.Peek("default/key/ticket:first")
		f.Must(move(f, lossy.Link(from, func(_ context.Context, call lossy.Call, do func() error) error {
			if call.Name == "default/" {
				if listings++; listings == 3 { // two were for the fencing
					from.Set(was.Name, was.Mark, "family", "ticket:", "step", was.Attrs["step"])
				}
			}
			return do()
		}), to))
		all.Trade(to)
		if fence := from.Peek(was.Name); listings != 3 || fence.Attrs["moved"] == "" {
			f.Errorf("after %d listings the old store has %+v", listings, fence)
		}
	})
}

func TestUnmirrorCarriesEveryKindOfKey(t *testing.T) {
	fleet.Seeds(t, 8, func(f *fleet.Fleet) {
		m := newMirrored(f)
		backup := m.kept.Backup()
		all := shop.Open(f, m.both())
		if f.Rand.IntN(2) == 0 {
			backup = m.kept.Backup()
		}
		all.Trade(m.both())
		m.kept.Restore(backup)
		m.unmirror()
		all.Trade(m.kept)
		all.Trade(m.both())
		all.WantLeft(m.dropped)
	})
}

func TestUnmirrorCatchesUpWithABusyFamily(t *testing.T) {
	fleet.Seeds(t, 6, func(f *fleet.Fleet) {
		m := newMirrored(f)
		keys := allocator(f, store.Mirror(m.stores[0], m.stores[1]))
		f.Must(keys.Define(f.Context(), "t:", segment.Spec{Family: true}))
		ctx, stop := context.WithCancel(f.Context())
		var (
			born    int
			signUps sync.WaitGroup
		)
		signUps.Go(func() {
			for ; wait.For(ctx, 10*time.Millisecond) == nil; born++ {
				if _, err := next(f.Context(), keys, fmt.Sprint("t:", born)); err != nil {
					f.Errorf("key %d: %v", born, err)
				}
			}
		})
		slow := lossy.Link(m.dropped, func(_ context.Context, call lossy.Call, do func() error) error {
			if call.Name == "default/" {
				time.Sleep(100 * time.Millisecond) // so each listing would find new keys
			}
			return do()
		})
		_, err := unmirroring(m.kept, slow).Run(f.Context(), fleet.Namespace)
		stop()
		signUps.Wait()
		f.Must(err)
		wantFenced(f, m.dropped)
		alone := allocator(f, m.kept)
		for i := range born {
			if id, err := next(f.Context(), alone, fmt.Sprint("t:", i)); id < 2 || err != nil {
				f.Fatalf("key %d of %d goes on at %d: %v", i, born, id, err)
			}
		}
	})
}
