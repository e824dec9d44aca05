//go:build unix

package e2e

import (
	"slices"
	"testing"

	"github.com/firn/firn"
)

// The release has neither Runs nor Info, and names no space.
func TestGoClientWorksThroughARollingUpgrade(t *testing.T) {
	t.Parallel()
	present := newMachine(t)
	present.Released().Must("keys", "create", "order")
	first, second := serveRestartably(present.Released()), serveRestartably(present.Released())
	c := drivenClient{startDriver(t, "go"), t}
	c.connect(order{}, first.endpoint(), second.endpoint())
	requireContains(t, c.refuses(order{Op: "check"}, "invalid"), "upgrade")

	var snowflakes, orders []firn.ID
	for _, step := range []func(){
		func() {},
		first.Stop, func() { first = restart(present, first); c.must(order{Op: "check"}) },
		second.Stop, func() { restart(present, second) },
		func() { first.Stop() }, func() { restart(present.Released(), first) }, // and one is rolled back
	} {
		step()
		for range 5 {
			c.must(order{Op: "drop"})
			snowflakes = slices.Concat(snowflakes, c.take(order{Calls: 500, Threads: 2}), c.take(order{Batch: new(12_000)}))
			orders = append(orders, c.take(order{Key: "order", Calls: 500})...)
		}
	}
	requireDistinct(t, snowflakes)
	requireRising(t, "a key through the upgrade", orders)
}
