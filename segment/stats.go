package segment

import "time"

// Stats holds one process's figures for a key.
type Stats struct {
	Name string

	// Issued counts the IDs handed out.
	Issued uint64

	// Rate is IDs a second: over the last 5 to 10 seconds if Stats is called
	// often, or else since the call before.
	Rate float64

	// Step is the size that the rate has brought this process's ranges to.
	Step int64

	// CurrentSize and CurrentUsed describe the range being issued.
	CurrentSize, CurrentUsed int64

	// Prefetched counts the IDs reserved beyond the current range. None of them is used yet.
	Prefetched int64

	// Remaining counts the IDs that can be issued without the store.
	Remaining int64

	// Starved counts the calls that had to wait for the store, other than for the first range.
	Starved uint64

	// FetchErrors counts the reservations that failed.
	FetchErrors uint64

	// Halted reports that the key was halted when this process last reserved or listed it.
	Halted bool

	// Fullness is that of [Description], when this process last reserved or checked the key.
	Fullness float64

	// Ordered reports a key that holds no IDs by design.
	Ordered bool

	// Retired reports that the key was retired when this process last reserved or checked it.
	Retired bool

	// Err is why the latest reservation failed, if that was in the last 15 seconds.
	Err error
}

// failureLife ends the report of a failure. Only use retries a reservation, so an idle key never hears that the cause is gone.
const failureLife = 15 * time.Second

// Stats returns the key's figures. It does not call the store.
func (k *Key) Stats() Stats {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := k.buffer.current.Load()
	used := c.used()
	issued := k.buffer.issuedBase + used
	prefetched := k.buffer.prefetched()
	return Stats{
		Name:        k.name,
		Issued:      uint64(issued),
		Rate:        k.meter.rate(sample{time.Now(), issued}),
		Step:        k.pace.step,
		CurrentSize: c.Count,
		CurrentUsed: used,
		Prefetched:  prefetched,
		Remaining:   c.Count - used + prefetched,
		Starved:     k.starved,
		FetchErrors: k.fetchErrors,
		Halted:      k.halted,
		Fullness:    k.fullness,
		Ordered:     k.kind.Load().Ordered,
		Retired:     k.retired,
		Err:         k.recentFailure(),
	}
}

// recentFailure needs k.mu.
func (k *Key) recentFailure() error {
	if k.lastError == nil || time.Since(k.retryAt) > failureLife {
		return nil
	}
	return k.lastError
}

const sampleSpacing = 5 * time.Second

// A meter works out a rate from the moments at which it is read, so issuing does nothing for it.
type meter struct{ older, newer sample }

type sample struct {
	at     time.Time
	issued int64
}

func newMeter(now time.Time) meter { return meter{sample{at: now}, sample{at: now}} }

func (m *meter) rate(now sample) float64 {
	if now.at.Sub(m.newer.at) >= sampleSpacing {
		m.older, m.newer = m.newer, now
	}
	return float64(now.issued-m.older.issued) / max(now.at.Sub(m.older.at), time.Second).Seconds()
}
