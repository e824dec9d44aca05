package admin

import (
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
}

func (a *admin) listWorkers(*fasthttp.RequestCtx) (any, error) {
	registry, age, err := recent(a.Listings.Workers)
	if err != nil {
		return nil, err
	}
	list := workerList{age, registry.Layout.Workers(), make([]workerRow, len(registry.Workers))}
	for i, w := range registry.Workers {
		list.Workers[i] = workerRow{Worker: w.Number, State: w.State, Pinned: w.Pinned, Holder: w.Holder, Address: w.Address}
		if w.State != lease.Aside && !w.Ceiling.IsZero() {
			list.Workers[i].Ceiling = formatTime(w.Ceiling)
		}
	}
	return list, nil
}
