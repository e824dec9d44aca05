package lease

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// silentFor is how long without a renewal makes a holder count as gone, whatever its clock's skew.
const silentFor = 3*maxRenewEvery + engine.MaxSkew

// A State is what a worker number is doing.
type State string

// The states of a worker number.
const (
	Held        State = "held"         // a process is renewing it
	CoolingDown State = "cooling-down" // its holder is gone, and its ceiling is still ahead
	Free        State = "free"         // its ceiling has passed
	Aside       State = "set-aside"    // see [SetAside]
)

// A Worker is what the store says of one worker number.
type Worker struct {
	Number  int64 // flat
	State   State
	Holder  string // the present or last holder; a label only
	Address string // from [WithAddress]
	Pinned  bool   // last held by [WithWorker], so leasing skips it
	Ceiling time.Time
}

// A Registry is a namespace's layout, and each of its workers that was ever used, in order.
type Registry struct {
	Layout  snowflake.Layout
	Workers []Worker
	Space   string // the name of the ID space, for [WithSpace]; empty until its first use
}

// List reads who holds which worker in a namespace. It writes nothing, and may be a little out of date.
func List(ctx context.Context, st store.Store, opts ...Option) (Registry, error) {
	settings, err := applyOptions(st, opts)
	if err != nil {
		return Registry{}, err
	}
	n, err := openNamespace(ctx, st, settings)
	if err != nil {
		return Registry{}, err
	}
	records, err := n.listWorkers(ctx)
	if err != nil {
		return Registry{}, err
	}
	// The store's clock is the one that all holders were checked against.
	now, hasClock, err := n.storeTime(ctx)
	if err != nil {
		return Registry{}, err
	}
	if !hasClock {
		now = n.Clock.Now()
	}
	registry := Registry{Layout: n.layout, Space: n.space.Name()}
	for _, number := range slices.Sorted(maps.Keys(records)) {
		r := records[number]
		w := Worker{Number: number, State: r.state(now.UnixMilli()), Holder: r.holder, Address: r.address, Pinned: r.pinned}
		if r.ceilingMs != 0 {
			w.Ceiling = time.UnixMilli(r.ceilingMs).UTC()
		}
		registry.Workers = append(registry.Workers, w)
	}
	if n.Vacancy != nil {
		*n.Vacancy, err = n.vacancy(ctx, records, now)
	}
	return registry, err
}

func (r record) state(nowMs int64) State {
	switch {
	case r.aside:
		return Aside
	case r.ceilingMs <= nowMs:
		return Free
	case r.owner != "" && nowMs-r.renewedMs < silentFor.Milliseconds():
		return Held
	}
	return CoolingDown
}
