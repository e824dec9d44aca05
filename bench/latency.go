//go:build linux

package main

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// timestampAccuracy takes IDs while other goroutines keep every core busy. An
// ID's time is the start of its tick, so up to one tick of distance is exact.
func timestampAccuracy(l *lab) {
	g := l.leased()
	var done atomic.Bool
	defer done.Store(true)
	for range runtime.NumCPU() {
		go func() {
			for !done.Load() { //nolint:revive // spinning is the point
			}
		}()
	}
	var distances []time.Duration
	for start := time.Now(); time.Since(start) < 5*time.Second; {
		before := time.Now()
		id := must(g.NextID(l.ctx))
		after, stamped := time.Now(), g.Layout().Decode(uint64(id)).Time
		distances = append(distances, max(before.Sub(stamped), stamped.Sub(after), 0))
		for time.Since(after) < 2*time.Microsecond { //nolint:revive // keeps ticks from filling, so each must end by the clock
		}
	}
	l.observe("an ID's time from the wall clock, all cores busy", "p99 within one tick (1 ms)", "p99 %s, most %s, of %d IDs",
		formatNs(float64(quantile(distances, 0.99))), formatNs(float64(quantile(distances, 1))), len(distances))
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
