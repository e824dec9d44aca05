package lossy

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/store"
)

// A Call is one request to a store.
type Call struct {
	Name  string // of the record, or the prefix of a listing
	Write bool
}

// A Hook stands around each call. It may wait, skip the call, or return another error.
type Hook func(ctx context.Context, call Call, do func() error) error

// Link returns st as seen through a hook.
func Link(st store.Store, hook Hook) store.Store { return link{st, hook} }

type link struct {
	store store.Store
	hook  Hook
}

func (l link) Get(ctx context.Context, name string) (rec store.Record, err error) {
	err = l.hook(ctx, Call{Name: name}, func() (err error) {
		rec, err = l.store.Get(ctx, name)
		return err
	})
	return rec, err
}

func (l link) List(ctx context.Context, prefix string) (recs []store.Record, err error) {
	err = l.hook(ctx, Call{Name: prefix}, func() (err error) {
		recs, err = l.store.List(ctx, prefix)
		return err
	})
	return recs, err
}

func (l link) Put(ctx context.Context, rec store.Record) (version int64, err error) {
	err = l.hook(ctx, Call{Name: rec.Name, Write: true}, func() (err error) {
		version, err = l.store.Put(ctx, rec)
		return err
	})
	return version, err
}

// Slow delays each request and each reply by up to longest, so that concurrent calls interleave.
func Slow(seed uint64, longest time.Duration) Hook {
	var mu sync.Mutex
	chance := rand.New(rand.NewPCG(seed, 0))
	return func(ctx context.Context, _ Call, do func() error) error {
		mu.Lock()
		there, back := time.Duration(chance.Int64N(int64(longest))), time.Duration(chance.Int64N(int64(longest)))
		mu.Unlock()
		if err := wait.For(ctx, there); err != nil {
			return err
		}
		err := do()
		if late := wait.For(ctx, back); late != nil {
			return late
		}
		return err
	}
}

// KilledAfter is a process that dies just after its nth write has landed, and hears no reply to it.
func KilledAfter(n int) Hook {
	var writes atomic.Int64
	return func(_ context.Context, call Call, do func() error) error {
		switch {
		case writes.Load() >= int64(n):
		case !call.Write || writes.Add(1) < int64(n):
			return do()
		default:
			_ = do()
		}
		return ErrDown
	}
}

// Before runs step once, just before the first such call reaches the store.
func Before(call Call, step func()) Hook {
	var done atomic.Bool
	return func(_ context.Context, c Call, do func() error) error {
		if c == call && !done.Swap(true) {
			step()
		}
		return do()
	}
}
