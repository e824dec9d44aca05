package admin

import (
	"context"
	"sync"
	"time"

	"github.com/firn/firn/internal/app/server/listing"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
)

const (
	// probePatience lets the first status after a quiet time tell of a store that answers at once.
	probePatience = 50 * time.Millisecond

	// probeLife is how long an answer vouches for a store.
	probeLife = 3 * listingAge
)

type storeStatus struct {
	Setting     string  `json:"setting"`
	Name        string  `json:"name"`
	State       string  `json:"state"`
	ReadSeconds float64 `json:"read_seconds,omitempty"`
	Error       string  `json:"error,omitempty"`
}

// probes time one read of each store. They go by name, since a mirror can end while the server runs.
type probes struct {
	mu     sync.Mutex
	byName map[string]*listing.Cache[time.Duration]
}

func (p *probes) of(st stores.StoreInUse) *listing.Cache[time.Duration] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byName == nil {
		p.byName = map[string]*listing.Cache[time.Duration]{}
	}
	name := st.Setting + " " + st.Name
	if p.byName[name] == nil {
		p.byName[name] = listing.NewCache(func() (time.Duration, error) {
			ctx, cancel := context.WithTimeout(context.Background(), service.MaxWait)
			defer cancel()
			began := time.Now()
			err := st.Ping(ctx)
			return time.Since(began), err
		})
	}
	return p.byName[name]
}

// probeStores also reports whether a store that the keys need is failing.
func (a *admin) probeStores() (all []storeStatus, keysCutOff bool) {
	for _, st := range a.Stores.InUse() {
		described := storeStatus{Setting: st.Setting, Name: st.Name, State: "unknown"}
		switch result := a.probes.of(st).GetWithin(listingAge, probePatience); {
		case result.Err != nil:
			described.State, described.Error = "failing", result.Err.Error()
			keysCutOff = keysCutOff || st.HasKeys
		case time.Since(result.At) < probeLife:
			described.State, described.ReadSeconds = "answering", result.Value.Seconds()
		}
		all = append(all, described)
	}
	return all, keysCutOff
}
