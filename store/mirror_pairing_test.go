package store_test

import (
	"errors"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
)

const spaceName = "default/space"

// paired makes a mirrored space, with a key at 100.
func (p pair) paired() {
	p.put(store.Record{Name: spaceName, Mark: 2, Attrs: map[string]string{"space": "s", "mirror": "p"}})
	p.put(store.Record{Name: key, Mark: 100})
}

func (p pair) fence(st *lossy.Store, moveID string, names ...string) {
	for _, name := range names {
		if _, err := st.Put(p.Context(), store.Record(stored.Record(st.Peek(name)).Fence(moveID, "elsewhere"))); err != nil {
			p.Fatal(err)
		}
	}
}

func TestFenceOfTheDroppedStoreCountsByItsTrueMark(t *testing.T) {
	eachSide(t, func(p pair, dropped, kept *lossy.Store) {
		p.paired()
		dropped.Set(key, 300)
		p.fence(dropped, "p", spaceName, key)
		rec := p.get(key)
		p.put(raised(rec, rec.Mark+1))
		if mark := kept.Peek(key).Mark; mark != 301 || !stored.Record(dropped.Peek(key)).Fenced() {
			p.Errorf("the kept store is at %d, and the dropped one has %+v", mark, dropped.Peek(key))
		}
	})
}

func TestFenceOfAnotherMoveIsRefused(t *testing.T) {
	eachSide(t, func(p pair, moved, _ *lossy.Store) {
		p.paired()
		p.fence(moved, "another", spaceName, key)
		if _, err := p.Get(p.Context(), key); !errors.Is(err, firn.ErrMismatch) {
			p.Errorf("got %v", err)
		}
	})
}

func TestMirrorLearnsFromTheKeptStoreThatItIsAlone(t *testing.T) {
	eachSide(t, func(p pair, dropped, kept *lossy.Store) {
		p.paired()
		dropped.SetDown(true)
		for range 2 {
			if _, err := p.Get(p.Context(), key); !errors.Is(err, lossy.ErrDown) {
				p.Fatalf("an outage alone gave %v", err)
			}
		}
		kept.Set(spaceName, 3, "space", "s", "follows", "p")
		p.put(raised(p.get(key), 200))
		if via := p.get(spaceName).Attrs[stored.ViaMirror]; via != stored.Alone || kept.Peek(key).Mark != 200 {
			p.Errorf("via %q, the kept store has %+v", via, kept.Peek(key))
		}
	})
}

func TestOldReadOfTheSpaceDoesNotUndoAFence(t *testing.T) {
	eachSide(t, func(p pair, dropped, _ *lossy.Store) {
		p.paired()
		p.fence(dropped, "p", spaceName, key)
		p.get(key)
		dropped.Set(spaceName, 2, "space", "s", "mirror", "p") // as a slow or stale read shows it
		if mark := p.get(key).Mark; mark != 100 {
			p.Errorf("got the mark %d", mark)
		}
	})
}

func TestNewKeysStayOutOfAStoreThatIsBeingFenced(t *testing.T) {
	eachSide(t, func(p pair, dropped, kept *lossy.Store) {
		const born, worker = "default/key/ticket:1", "default/worker/1"
		p.paired()
		p.fence(dropped, "p", spaceName)
		p.get(spaceName)
		p.put(store.Record{Name: born, Mark: 10})
		p.put(raised(p.get(born), 20))
		p.put(store.Record{Name: worker, Mark: 10})
		if kept.Peek(born).Mark != 20 || dropped.Peek(born).Version != 0 || dropped.Peek(worker).Mark != 10 {
			p.Errorf("the kept store has %v, and the dropped one %v", kept.All(), dropped.All())
		}
	})
}
