package admin

import (
	"cmp"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/lease"
)

// A workerList leaves out the numbers that were never used, which may be billions.
type workerList struct {
	freshness
	Total   int64       `json:"total"`
	Workers []workerRow `json:"workers"`
}

type workerRow struct {
	Worker  int64       `json:"worker"`
	State   lease.State `json:"state"`
	Pinned  bool        `json:"pinned"`
	Holder  string      `json:"holder"`
	Address string      `json:"address"`
	Ceiling string      `json:"ceiling,omitempty"`

	// These two tell of a holder that has not released the number.
	RenewedSecondsAgo *float64 `json:"renewed_seconds_ago,omitempty"`
	Silent            bool     `json:"silent,omitempty"`
}

func (a *admin) listWorkers(*fasthttp.RequestCtx) (any, error) {
	if a.Listings.Servers != nil {
		a.Listings.Servers.GetWithin(listingAge, 0) // so that both listings share one wait
	}
	registry, age, err := recent(a.Listings.Workers)
	if err != nil {
		return nil, err
	}
	census := a.Listings.Servers.Get(listingAge) // a server with workers has a store
	age.Stale = cmp.Or(age.Stale, errorText(census.Err))
	list := workerList{age, registry.Layout.Workers(), make([]workerRow, len(registry.Workers))}
	for i, w := range registry.Workers {
		list.Workers[i] = workerRow{Worker: w.Number, State: w.State, Pinned: w.Pinned, Holder: w.Holder, Address: w.Address}
		if w.State != lease.Aside && !w.Ceiling.IsZero() {
			list.Workers[i].Ceiling = formatTime(w.Ceiling)
		}
		if renewal, held := census.Value.Renewals[w.Number]; held && renewal.Holder == w.Holder {
			list.Workers[i].RenewedSecondsAgo = new((renewal.Age + time.Since(census.At)).Seconds())
			list.Workers[i].Silent = renewal.Silent
		}
	}
	return list, nil
}
