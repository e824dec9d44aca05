//go:build linux

package main

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"time"
)

// loopTime is how long an in-process contender runs in each round.
const loopTime = 100 * time.Millisecond

// A sample is one contender's figures in one round. Less is better in each.
type sample struct {
	ns     float64 // per operation
	p99    float64 // ns, where the load generator reports it
	allocs float64 // per operation, in process; -1 where not counted

	clientBusy float64 // the share of one core that the load generator used

	requests  float64 // in the round, where the load is sent to a server
	serverCPU float64 // ns per request, where that server is timed
}

// A contender runs one round each time it is called.
type contender struct {
	name    string
	measure func() sample
	samples []sample
}

// A comparison is one row of the table. Its ratio is the peer's cost over Firn's.
type comparison struct {
	path       string
	firn, peer *contender
	atLeast    float64 // 0: no target
	ofP99      bool
	ofCPU      bool
}

type result struct {
	comparison
	firnNs, peerNs, allocs float64
	ratio, lowest, highest float64
}

func (r result) missed() bool { return r.ratio < r.atLeast }

// compare runs every contender once a round, in alternating order, and keeps the median ratios.
func (l *lab) compare(rows ...comparison) {
	var contenders []*contender
	for _, row := range rows {
		for _, c := range []*contender{row.firn, row.peer} {
			if !slices.Contains(contenders, c) {
				contenders = append(contenders, c)
			}
		}
	}
	for range l.rounds {
		for _, c := range contenders {
			check(l.ctx.Err())
			c.samples = append(c.samples, c.measure())
		}
		slices.Reverse(contenders)
	}
	for _, row := range rows {
		l.results = append(l.results, row.result())
	}
}

func (row comparison) result() result {
	var ours, theirs, ratios, allocs []float64
	for round, a := range row.firn.samples {
		b := row.peer.samples[round]
		if row.ofP99 {
			a.ns, b.ns = a.p99, b.p99
		}
		if row.ofCPU {
			a.ns, b.ns = a.serverCPU, b.serverCPU
		}
		ours, theirs, ratios, allocs = append(ours, a.ns), append(theirs, b.ns), append(ratios, b.ns/a.ns), append(allocs, a.allocs)
	}
	return result{row, median(ours), median(theirs), median(allocs), median(ratios), slices.Min(ratios), slices.Max(ratios)}
}

func median[T cmp.Ordered](values []T) T { return quantile(values, 0.5) }

func quantile[T cmp.Ordered](values []T, q float64) T {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1)+0.5)]
}

// looping makes a contender of a function that does n operations, run by several goroutines at once.
func looping(name string, goroutines int, loop func(n int)) *contender {
	return loopingFor(loopTime, name, goroutines, loop)
}

func loopingFor(roundTime time.Duration, name string, goroutines int, loop func(n int)) *contender {
	run := func(each int) sample {
		var before, after runtime.MemStats
		var wg sync.WaitGroup
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		for range goroutines {
			wg.Go(func() { loop(each) })
		}
		wg.Wait()
		elapsed, operations := time.Since(start), float64(each*goroutines)
		runtime.ReadMemStats(&after)
		return sample{ns: float64(elapsed) / operations, allocs: float64(after.Mallocs-before.Mallocs) / operations}
	}
	// Finding the count is also the warm-up.
	count := sync.OnceValue(func() int {
		for each := 8; ; each *= 4 {
			if took := run(each).ns * float64(each*goroutines); took > float64(roundTime/8) {
				return int(float64(each)*float64(roundTime)/took) + 1
			}
		}
	})
	return &contender{name: name, measure: func() sample { return run(count()) }}
}
