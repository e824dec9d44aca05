//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firn/firn/snowflake"
)

// overloadTime lets the line fill, which at twice the layout's rate takes over 4 s.
const overloadTime = 7 * time.Second

const overloadTarget = "≥ 80%; one ID under 50 ms; under 256 MB"

// A tally is what became of one kind of request.
type tally struct {
	mu              sync.Mutex
	ids             int
	served, refused []time.Duration
}

// count makes one call. A call that is still waiting when the run ends does not count.
func (t *tally) count(ctx context.Context, call func() (ids int, err error)) {
	start := time.Now()
	ids, err := call()
	took := time.Since(start)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case err == nil:
		t.ids, t.served = t.ids+ids, append(t.served, took)
	default:
		t.refused = append(t.refused, took)
	}
}

// A load is requests of one size. They come at a fixed rate whatever the server
// does, as those of many independent callers do. Or else each client asks again once it is answered.
type load struct {
	tally
	ask       func() (int, error)
	perSecond float64
	clients   int
}

func (d *load) run(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	for range d.clients {
		calls.Go(func() {
			for ctx.Err() == nil {
				d.count(ctx, d.ask)
			}
		})
	}
	for start, sent := time.Now(), 0.0; d.perSecond > 0 && ctx.Err() == nil; sent++ {
		time.Sleep(time.Until(start.Add(time.Duration(sent / d.perSecond * float64(time.Second)))))
		calls.Go(func() { d.count(ctx, d.ask) })
	}
}

// together runs the loads for so long, and then ends the server.
func (l *lab) together(server *cappedServer, length time.Duration, loads ...*load) {
	ctx, cancel := context.WithTimeout(l.ctx, length)
	defer cancel()
	var running sync.WaitGroup
	for _, d := range loads {
		running.Go(func() { d.run(ctx) })
	}
	<-ctx.Done()
	server.end()
	running.Wait()
}

func p99(times []time.Duration) string {
	if len(times) == 0 {
		return "none"
	}
	return formatNs(float64(quantile(slices.Clone(times), 0.99)))
}

func (t *tally) waits() string {
	return fmt.Sprintf("%d served, p99 %s; %d refused", len(t.served), p99(t.served), len(t.refused))
}

// share returns the IDs that reached callers, as a percentage of what the layout gives in a run.
func share(capacity float64, loads ...*load) (percent float64) {
	for _, d := range loads {
		percent += 100 * float64(d.ids) / (capacity * overloadTime.Seconds())
	}
	return percent
}

func capacityOf(layoutName string) float64 {
	layout := must(snowflake.ParseLayout(layoutName))
	return float64(layout.PerTick()) / layout.Tick().Seconds()
}

func singles(server *cappedServer, protocol string) *load {
	return &load{ask: server.asking(protocol, 1), perSecond: 200}
}

// overloadRow offers a multiple of what the layout can give, in requests of count IDs.
func (l *lab) overloadRow(protocol, layout string, count int, times float64) {
	server, capacity := l.serveCapped(false, "--layout", layout), capacityOf(layout)
	many, one := &load{ask: server.asking(protocol, count), perSecond: times * capacity / float64(count)}, singles(server, protocol)
	l.together(server, overloadTime, many, one)
	l.observe(fmt.Sprintf("%s, %.0f times layout %s, %d IDs a request", protocol, times, layout, count), overloadTarget,
		"%.0f%% delivered; %d refused, p99 %s; one ID: %s; %s", share(capacity, many, one), len(many.refused), p99(many.refused), one.waits(), server.memory())
}

func overloadDefault(l *lab) {
	for _, protocol := range protocols {
		l.overloadRow(protocol, "default", 100_000, 2)
		l.overloadRow(protocol, "default", 100_000, 10)
	}
}

// overloadSlowLayouts has ticks of 10 ms and of a second.
func overloadSlowLayouts(l *lab) {
	l.overloadRow("HTTP", "sonyflake", 1000, 2)
	for _, protocol := range protocols {
		l.overloadRow(protocol, "sonyflake", 1000, 10)
	}
	l.overloadRow("HTTP", "baidu", 1000, 10)
}

// overloadMixed sets clients that buffer, who take whatever is spare, against requests that wait.
func overloadMixed(l *lab) {
	for _, protocol := range []string{"HTTP", "gRPC"} {
		server, capacity := l.serveCapped(false), capacityOf("default")
		buffering, one := &load{ask: server.askingForRuns(protocol), clients: 50}, singles(server, protocol)
		many := &load{ask: server.asking(protocol, 100_000), perSecond: 10 * capacity / 100_000}
		l.together(server, overloadTime, buffering, many, one)
		l.observe(protocol+", 50 clients that buffer beside 10 times the default layout", overloadTarget,
			"%.0f%% to them and %.0f%% to the others; one ID: %s; %s", share(capacity, buffering), share(capacity, many, one), one.waits(), server.memory())
	}
}
