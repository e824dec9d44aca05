package lease

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
)

// vacancy goes through the choices of a claim, and writes nothing.
func (n *namespace) vacancy(ctx context.Context, records map[int64]record, storeNow time.Time) (leaseopt.Vacancy, error) {
	barred, err := n.barred(ctx)
	if err != nil {
		return leaseopt.Vacancy{}, err
	}
	k, wallMs := &keeper{namespace: n}, n.Clock.Now().UnixMilli()
	k.setHeld(nil)
	now := moment{wallMs, min(wallMs, storeNow.UnixMilli())}
	if k.pinned() {
		return k.pinnedVacancy(ctx, records, barred, now)
	}
	v := leaseopt.Vacancy{Lo: n.lo, Hi: n.hi, Free: int64(len(k.candidates(records, barred, now, leaseopt.MostCounted)))}
	for _, r := range records {
		if r.worker >= n.lo && r.worker <= n.hi && !r.pinned && r.heldLocally(now) {
			v.Local++
		}
	}
	if v.Free < int64(n.Width) {
		v.Refusal = k.errRangeFull(records, barred, int(v.Free))
	}
	return v, nil
}

func (r record) heldLocally(now moment) bool {
	return r.state(now.passedMs) == Held && strings.HasPrefix(r.holder, localHolder())
}

func (k *keeper) pinnedVacancy(ctx context.Context, records map[int64]record, barred func(int64) bool, now moment) (leaseopt.Vacancy, error) {
	v := leaseopt.Vacancy{Lo: k.lo, Hi: k.hi}
	began := k.Clock.Monotonic() // all the workers share one watch
	for worker := k.lo; worker <= k.hi; worker++ {
		var err error
		switch r := records[worker]; {
		case r.aside:
			err = fmt.Errorf("%w: %s", firn.ErrWorkerTaken, r.describe())
		case barred(worker):
			err = fmt.Errorf("%w: %d %w", firn.ErrWorkerTaken, worker, errBarred)
		case r.unreleased() && !now.free(r):
			if err = k.watchHolder(ctx, r, began); errors.Is(err, firn.ErrWorkerTaken) && r.heldLocally(now) {
				v.Local++
			}
		}
		switch {
		case err == nil:
			v.Free++
		case !errors.Is(err, firn.ErrWorkerTaken):
			return v, err
		case v.Refusal == nil:
			v.Refusal = err
		}
	}
	return v, nil
}

// watchHolder returns [firn.ErrWorkerTaken] if a holder renews the worker within the watch that began then.
func (k *keeper) watchHolder(ctx context.Context, was record, began time.Duration) error {
	for {
		r, err := k.readWorker(ctx, was.worker)
		switch {
		case err != nil || !r.unreleased():
			return err
		case r.owner != "" && !r.sameWrite(was):
			return errAlive(r)
		case k.Clock.Monotonic()-began >= k.watchTime(was):
			return nil
		}
		if err := sleep(ctx, k.Clock, watchEvery); err != nil {
			return err
		}
	}
}
