package lease

import (
	"context"
	"errors"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// SetAside takes the highest allowed worker number that was never used out of
// leasing for good, and returns it with the namespace's layout. The caller may
// compose IDs for it with any time, past or future, and must keep those from
// repeating. Each call spends a number; [List] shows user as its holder.
func SetAside(ctx context.Context, st store.Store, user string, opts ...Option) (worker int64, layout snowflake.Layout, err error) {
	if user == "" || len(user) > maxLabelBytes {
		return 0, layout, fmt.Errorf("%w: name the worker's user in 1 to %d bytes", firn.ErrInvalid, maxLabelBytes)
	}
	settings, err := applyOptions(st, opts)
	if err != nil {
		return 0, layout, err
	}
	var n *namespace
	err = againIfLayoutRaced(func() error {
		if n, err = openNamespace(ctx, st, settings); err != nil {
			return err
		}
		return n.enter(ctx)
	})
	if err != nil {
		return 0, layout, err
	}
	worker, err = n.setAside(ctx, user)
	return worker, n.layout, err
}

func (n *namespace) setAside(ctx context.Context, user string) (int64, error) {
	records, err := n.listWorkers(ctx)
	if err != nil {
		return 0, err
	}
	barred, err := n.barred(ctx)
	if err != nil {
		return 0, err
	}
	for worker := n.hi; worker >= n.lo; worker-- {
		if _, used := records[worker]; used || barred(worker) {
			continue
		}
		if err = n.admit(ctx, worker); err == nil {
			_, err = n.writeWorker(ctx, record{worker: worker, holder: user, aside: true})
		}
		if !errors.Is(err, store.ErrConflict) && !errors.Is(err, errBarred) {
			return worker, err
		}
	}
	return 0, fmt.Errorf("%w: every number in %d..%d of namespace %q has been used before, and only a new one can be set aside",
		firn.ErrWorkerTaken, n.lo, n.hi, n.Namespace)
}
