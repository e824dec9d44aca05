//go:build linux

package main

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// timestampAccuracy takes IDs while other goroutines keep every core busy. An
// ID's time is the start of its tick, so up to one tick of distance is exact.
func timestampAccuracy(l *lab) {
	var done atomic.Bool
	defer done.Store(true)
	for range runtime.NumCPU() {
		go func() {
			for !done.Load() { //nolint:revive // spinning is the point
			}
		}()
	}
	steady, wide := l.leased(), l.leased(lease.WithWidth(16))
	var distances []time.Duration
	take := func(g *lease.Generator) {
		before := time.Now()
		id := must(g.NextID(l.ctx))
		after, stamped := time.Now(), g.Layout().Decode(uint64(id)).Time
		distances = append(distances, max(before.Sub(stamped), stamped.Sub(after), 0))
	}
	report := func(what, target string) {
		l.observe(what, target, "p99 %s, most %s, of %d IDs",
			formatNs(float64(quantile(distances, 0.99))), formatNs(float64(quantile(distances, 1))), len(distances))
		distances = nil
	}
	for start := time.Now(); time.Since(start) < 5*time.Second; {
		take(steady)
		spin(2 * time.Microsecond) // keeps ticks from filling, so each must end by the clock
	}
	report("an ID's time from the wall clock, all cores busy", "p99 within one tick (1 ms)")

	// The worst case of a crowded tick: its callers stop, and the timer that ends it gets no core.
	for range 200 {
		for range 200_000 {
			must(wide.NextID(l.ctx))
		}
		spin(5 * time.Millisecond)
		for range 8 {
			take(wide)
		}
	}
	report("the same for only the 8 IDs taken 5 ms after a flat-out burst at width 16", "")
}

func spin(d time.Duration) {
	for start := time.Now(); time.Since(start) < d; { //nolint:revive // sleeping would free the core
	}
}

// A slowStore takes 50 ms over every call, and counts the writes.
type slowStore struct {
	store.Store
	writes atomic.Int64
}

func (s *slowStore) Get(ctx context.Context, name string) (store.Record, error) {
	time.Sleep(50 * time.Millisecond)
	return s.Store.Get(ctx, name)
}

func (s *slowStore) Put(ctx context.Context, r store.Record) (int64, error) {
	time.Sleep(50 * time.Millisecond)
	s.writes.Add(1)
	return s.Store.Put(ctx, r)
}

// refillLatency times every call. Each takes 20 IDs, so that ranges of the largest step run out within seconds.
func refillLatency(l *lab) {
	const refills, perCall = 5, 20
	slow := &slowStore{Store: l.open(l.newStoreURL())}
	key := l.createKey(slow)
	for key.Stats().CurrentSize < segment.MaxRange {
		must(key.NextRange(l.ctx, perCall))
	}
	starved, writes := key.Stats().Starved, slow.writes.Load()
	latencies := make([]time.Duration, (refills+1)*segment.MaxRange/perCall)
	clear(latencies) // takes the page faults now
	calls := 0
	for ; slow.writes.Load() < writes+refills; calls++ {
		start := time.Now()
		must(key.NextRange(l.ctx, perCall))
		latencies[calls] = time.Since(start)
	}
	l.observe("segment calls across 5 refills, 50 ms store latency", "no caller waits once the step has settled", "p99.99 %s; %d of %d calls waited",
		formatNs(float64(quantile(latencies[:calls], 0.9999))), key.Stats().Starved-starved, calls)
}

func startTime(l *lab) {
	l.buildFirn()
	var fresh, again []time.Duration
	for range l.rounds {
		url := l.newStoreURL()
		for _, times := range []*[]time.Duration{&fresh, &again} {
			start := time.Now()
			server := l.serveFirn(url)
			*times = append(*times, time.Since(start))
			server.stop()
		}
	}
	l.observe("`firn serve` to its first ID over HTTP", "", "%s on a new SQLite file, %s on a used one", formatNs(float64(median(fresh))), formatNs(float64(median(again))))
}
