package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

const (
	// callTimeout lets a hung call fail, and be retried, within the shortest window. A slow store gets more.
	callTimeout = 3 * time.Second

	// A conflict that a fresh read does not explain is tried this often, a growing delay apart.
	conflictTries = 4
	conflictDelay = 20 * time.Millisecond
)

// A namespace is one ID space's records in a store, seen through some settings.
type namespace struct {
	leaseopt.Settings
	store  store.Store
	layout snowflake.Layout
	shape  engine.Shape
	space  space.Space // as of the last claim
	lo, hi int64       // the allowed workers, inclusive

	patience wait.Patience
}

// openNamespace settles the layout and the allowed workers. It writes nothing.
func openNamespace(ctx context.Context, st store.Store, settings leaseopt.Settings) (*namespace, error) {
	n := &namespace{Settings: settings, store: st, patience: wait.Patience{Usual: callTimeout}}
	within, err := n.Member.Look(ctx)
	if err != nil {
		return nil, err
	}
	recorded, found, err := n.storedLayout(ctx)
	switch {
	case err != nil:
		return nil, err
	case n.Layout != nil:
		n.layout = *n.Layout
	case found:
		n.layout = recorded
	default:
		n.layout = snowflake.DefaultLayout()
	}
	if found && recorded != n.layout {
		return nil, n.errOtherLayout(recorded)
	}
	n.shape = engine.ShapeOf(n.layout.Epoch(), n.layout.Tick(), n.layout.Fields())
	return n, n.keepWithin(within)
}

func (n *namespace) keepWithin(s space.Space) error {
	lo, hi, err := allowedWorkers(n.Settings, n.layout, s)
	if err == nil {
		n.space, n.lo, n.hi = s, lo, hi
	}
	return err
}

// enter comes before any worker is taken. It makes sure that the store still holds our space, and has our layout.
func (n *namespace) enter(ctx context.Context) error {
	s, err := n.Member.Enter(ctx, 0)
	if err == nil {
		err = n.keepWithin(s)
	}
	if err != nil {
		return err
	}
	return n.recordLayout(ctx)
}

// againIfLayoutRaced runs an operation that opens the namespace. If another process
// recorded a layout meanwhile, it runs the operation once more, which then adopts that one.
func againIfLayoutRaced(operation func() error) error {
	if err := operation(); !errors.Is(err, firn.ErrMismatch) {
		return err
	}
	return operation()
}

func (n *namespace) storedLayout(ctx context.Context) (layout snowflake.Layout, found bool, err error) {
	meta, err := n.get(ctx, names.Meta(n.Namespace))
	if err != nil || meta.Version == 0 {
		return layout, false, err
	}
	if err := stored.Record(meta).RefuseNewerFormat(); err != nil {
		return layout, true, err
	}
	if layout, err = snowflake.ParseLayout(meta.Attrs[stored.Layout]); err != nil {
		return layout, true, fmt.Errorf("%w: namespace %q has the unreadable layout %.200q", firn.ErrMismatch, n.Namespace, meta.Attrs[stored.Layout])
	}
	return layout, true, nil
}

func (n *namespace) recordLayout(ctx context.Context) error {
	return n.retryConflicts(ctx, func() error {
		recorded, found, err := n.storedLayout(ctx)
		switch {
		case err != nil:
		case !found:
			_, err = n.put(ctx, store.Record{
				Name: names.Meta(n.Namespace), Mark: stored.Format, Attrs: map[string]string{stored.Layout: n.layout.Spec()},
			})
		case recorded != n.layout:
			err = n.errOtherLayout(recorded)
		}
		return err
	})
}

func (n *namespace) errOtherLayout(recorded snowflake.Layout) error {
	return fmt.Errorf("%w: namespace %q has layout %s, not %s; name no layout, or use another namespace for another ID space",
		firn.ErrMismatch, n.Namespace, recorded, n.layout)
}

// retryConflicts repeats a read and write until the read is fresh enough for the write.
func (n *namespace) retryConflicts(ctx context.Context, readAndWrite func() error) error {
	for try := 1; ; try++ {
		err := readAndWrite()
		if !errors.Is(err, store.ErrConflict) || try == conflictTries {
			return err
		}
		if err := sleep(ctx, n.Clock, conflictDelay<<(try-1)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, c clock.Clock, d time.Duration) error {
	select {
	case <-c.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (n *namespace) workerName(worker int64) string {
	return names.Workers(n.Namespace) + strconv.FormatInt(worker, 10)
}

func (n *namespace) readWorker(ctx context.Context, worker int64) (record, error) {
	r, err := n.get(ctx, n.workerName(worker))
	return decodeRecord(worker, r), err
}

// confirmRollback tells a record that has gone back below a version from stale reads of it. It
// writes back just what it reads, so it repairs nothing, and only a store that has gone back accepts that.
func (n *namespace) confirmRollback(ctx context.Context, worker, version int64) error {
	seen, err := n.get(ctx, n.workerName(worker))
	if err != nil {
		return err
	}
	if seen.Name = n.workerName(worker); seen.Version < version {
		if _, err := n.put(ctx, seen); !errors.Is(err, store.ErrConflict) {
			return cmp.Or(err, errRolledBack)
		}
	}
	return fmt.Errorf("%w: reads of worker %d lag behind its writes", firn.ErrUnavailable, worker)
}

// writeWorker writes r over the version that it names, and returns it as the store now has it.
func (n *namespace) writeWorker(ctx context.Context, r record) (record, error) {
	var err error
	isNew := r.version == 0
	r.version, err = n.put(ctx, store.Record{Name: n.workerName(r.worker), Mark: r.ceilingMs, Version: r.version, Attrs: r.attrs()})
	if err == nil && isNew && n.layout.Workers() > stored.MaxUnusedFences {
		_, _, err = n.storedLayout(ctx) // a move fences the layout first, and may have ended without seeing this record
	}
	return r, err
}

func (n *namespace) listWorkers(ctx context.Context) (map[int64]record, error) {
	prefix := names.Workers(n.Namespace)
	listed, err := call(ctx, n, "list workers", func(ctx context.Context) ([]store.Record, error) { return n.store.List(ctx, prefix) })
	records := make(map[int64]record, len(listed))
	for _, r := range listed {
		if worker, err := strconv.ParseInt(strings.TrimPrefix(r.Name, prefix), 10, 64); err == nil {
			records[worker] = decodeRecord(worker, r)
		}
	}
	return records, err
}

// storeTime returns the store's time, or ok false if it has no clock of its own.
func (n *namespace) storeTime(ctx context.Context) (now time.Time, ok bool, err error) {
	storeClock, ok := clock.Shared(n.store)
	if ok {
		now, err = call(ctx, n, "read the store's clock", storeClock.Now)
	}
	return now, ok, err
}

// barred returns what the guard says of the worker numbers now.
func (n *namespace) barred(ctx context.Context) (func(worker int64) bool, error) {
	if n.Guard == nil {
		return func(int64) bool { return false }, nil
	}
	return call(ctx, n, "read the other system's workers", n.Guard.Barred)
}

// admit returns errBarred if the guard keeps the worker for the other system.
func (n *namespace) admit(ctx context.Context, worker int64) error {
	if n.Guard == nil {
		return nil
	}
	ok, err := call(ctx, n, "check the other system's workers", func(ctx context.Context) (bool, error) { return n.Guard.Admit(ctx, worker) })
	if err == nil && !ok {
		return fmt.Errorf("%w: %d %w", firn.ErrWorkerTaken, worker, errBarred)
	}
	return err
}

// get returns version 0 for a record that does not exist, and refuses a fence.
func (n *namespace) get(ctx context.Context, name string) (store.Record, error) {
	r, err := call(ctx, n, "read "+name, func(ctx context.Context) (store.Record, error) { return n.store.Get(ctx, name) })
	if errors.Is(err, store.ErrNotFound) {
		return store.Record{}, nil
	}
	return r, cmp.Or(err, stored.Record(r).RefuseFence())
}

func (n *namespace) put(ctx context.Context, r store.Record) (int64, error) {
	return call(ctx, n, "write "+r.Name, func(ctx context.Context) (int64, error) { return n.store.Put(ctx, r) })
}

// call gives a store call its deadline, and its error a kind.
func call[T any](ctx context.Context, n *namespace, what string, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := n.patience.Limit(ctx)
	defer cancel()
	defer n.patience.Learn(time.Now())
	result, err := do(ctx)
	if err != nil && !errors.Is(err, firn.ErrMismatch) {
		err = fmt.Errorf("%w: cannot %s: %w", firn.ErrUnavailable, what, err)
	}
	return result, err
}
