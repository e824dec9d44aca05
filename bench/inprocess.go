//go:build linux

package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"
	"github.com/rs/xid"
	"github.com/sony/sonyflake"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

// Each loop is spelled out, so that no closure call is measured along with an ID.

func bwmarrinNode(sequenceBits uint8) *bwmarrin.Node {
	bwmarrin.NodeBits, bwmarrin.StepBits = 22-sequenceBits, sequenceBits
	return must(bwmarrin.NewNode(1))
}

func bwmarrinLoop(sequenceBits uint8) func(int) {
	node := bwmarrinNode(sequenceBits)
	return func(n int) {
		for range n {
			node.Generate()
		}
	}
}

func (l *lab) leasedLoop(width int) func(int) {
	g, ctx := l.leased(lease.WithWidth(width)), l.ctx
	return func(n int) {
		for range n {
			must(g.NextID(ctx))
		}
	}
}

func (l *lab) keyLoop(key *segment.Key) func(int) {
	ctx := l.ctx
	return func(n int) {
		for range n {
			must(key.NextID(ctx))
		}
	}
}

type namedLoop struct {
	name string
	loop func(int)
}

func otherGenerators() []namedLoop {
	sony := must(sonyflake.New(sonyflake.Settings{MachineID: func() (uint16, error) { return 1, nil }}))
	return []namedLoop{
		{"sonyflake", func(n int) {
			for range n {
				must(sony.NextID())
			}
		}},
		{"xid", func(n int) {
			for range n {
				xid.New()
			}
		}},
		{"ULID", func(n int) {
			for range n {
				ulid.Make()
			}
		}},
		{"UUID v4", func(n int) {
			for range n {
				uuid.New()
			}
		}},
		{"UUID v7", func(n int) {
			for range n {
				must(uuid.NewV7())
			}
		}},
	}
}

func inProcess(l *lab) {
	narrowLoop, wideLoop := l.leasedLoop(1), l.leasedLoop(16)
	keyLoop := l.keyLoop(l.createKey(l.open(l.newStoreURL())))
	storeless := must(snowflake.New(31, 0, snowflake.WithWidth(16))) // clear of the numbers that the leases take
	counter := new(atomic.Int64)
	layout := snowflake.DefaultLayout()
	capacity := sample{ns: float64(layout.Tick()) / float64(layout.PerTick())}

	for _, goroutines := range []int{1, 2, 64} {
		path := func(what string) string { return fmt.Sprintf("%s, %d×", what, goroutines) }
		run := func(name string, loop func(int)) *contender { return looping(name, goroutines, loop) }
		wide := run("", wideLoop)
		rows := []comparison{
			{path: path("width 1"), firn: loopingFor(time.Second, "", goroutines, narrowLoop), atLeast: 0.98,
				peer: &contender{name: "the layout's 4.096 M/s", measure: func() sample { return capacity }}},
			{path: path("width 16"), firn: wide, peer: run("bwmarrin", bwmarrinLoop(12)), atLeast: 10},
			{path: path("width 16"), firn: wide, peer: run("bwmarrin, 16 sequence bits", bwmarrinLoop(16)), atLeast: 2},
			{path: path("width 16"), firn: wide, peer: run("Firn without a store", func(n int) {
				for range n {
					must(storeless.NextID(l.ctx))
				}
			})},
		}
		for _, other := range otherGenerators() {
			rows = append(rows, comparison{path: path("width 16"), firn: wide, peer: run(other.name, other.loop), atLeast: 1})
		}
		l.compare(append(rows, comparison{path: path("segment ID"), firn: run("", keyLoop), atLeast: 0.5, peer: run("atomic.Add", func(n int) {
			for range n {
				counter.Add(1)
			}
		})})...)
	}
}

// burstCPU takes 10,000 IDs every 10 ms, and counts the process's CPU time.
func burstCPU(l *lab) {
	const bursts, perBurst = 100, 10_000
	inBursts := func(name string, loop func(int)) *contender {
		return &contender{name: name, measure: func() sample {
			ticker := time.NewTicker(10 * time.Millisecond)
			defer ticker.Stop()
			before := cpuTime(syscall.RUSAGE_SELF)
			for range bursts {
				<-ticker.C
				loop(perBurst)
			}
			return sample{ns: float64(cpuTime(syscall.RUSAGE_SELF)-before) / (bursts * perBurst), allocs: -1}
		}}
	}
	l.compare(comparison{path: "CPU per ID, 1 M/s in bursts, width 1", firn: inBursts("", l.leasedLoop(1)), peer: inBursts("bwmarrin", bwmarrinLoop(12)), atLeast: 2})

	before := cpuTime(syscall.RUSAGE_SELF)
	time.Sleep(5 * time.Second)
	l.observe("CPU of an idle leased generator, over 5 s", "only its renewals", "%s", formatNs(float64(cpuTime(syscall.RUSAGE_SELF)-before)))
}

func cpuTime(who int) time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(who, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func batches(l *lab) {
	ids := make([]firn.ID, 1000)
	batchOf := func(source firn.Source) *contender {
		return looping("", 1, func(n int) {
			for range n {
				must(source.AppendIDs(l.ctx, ids[:0], len(ids)))
			}
		})
	}
	fill := looping("a loop that fills the slice", 1, func(n int) {
		for first := range n {
			countInto(ids, firn.ID(first))
		}
	})
	// With 12 sequence bits a batch waits for ticks, whatever the code does; 22 show the code's own cost.
	roomy := must(snowflake.ParseLayout("time:41,sequence:22,epoch=2020-01-01"))
	l.compare(
		comparison{path: "batch of 1,000, segment key", firn: batchOf(l.createKey(l.open(l.newStoreURL()))), peer: fill, atLeast: 0.5},
		comparison{path: "batch of 1,000, 22 sequence bits", firn: batchOf(l.leased(lease.WithLayout(roomy))), peer: fill, atLeast: 0.5},
		comparison{path: "batch of 1,000, width 16", firn: batchOf(l.leased(lease.WithWidth(16))), peer: fill, atLeast: 0.5},
	)
	runtime.KeepAlive(ids)
}

//go:noinline
func countInto(ids []firn.ID, first firn.ID) {
	for i := range ids {
		ids[i] = first + firn.ID(i)
	}
}
