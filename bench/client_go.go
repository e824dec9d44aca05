//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/runbuffer"
)

func init() { sections = append(sections, section{"go", goRows}) }

func goRows(l *lab) {
	server := l.serveFirnWithKey("--width", "16")
	source, ctx := l.connect(server).LocalSnowflake(), l.ctx
	for _, goroutines := range []int{1, 2, 64} {
		path := fmt.Sprintf("Go client, buffered snowflake, %d×", goroutines)
		ours := looping("", goroutines, func(n int) {
			for range n {
				must(source.NextID(ctx))
			}
		})
		l.compare(
			comparison{path: path, firn: ours, peer: looping("bwmarrin", goroutines, bwmarrinLoop(12)), atLeast: 5},
			comparison{path: path, firn: ours, peer: looping("bwmarrin, 16 sequence bits", goroutines, bwmarrinLoop(16))},
		)
	}
	steadyGoRows(l, server)
}

func (l *lab) connect(server firnServer) *client.Client {
	remote := must(client.New([]string{server.grpc}))
	l.atSectionEnd(func() { check(remote.Close()) })
	return remote
}

// steadyGoRows takes one ID of each kind every millisecond, from a client that has taken none.
func steadyGoRows(l *lab, server firnServer) {
	remote := l.connect(server)
	const perSecond, seconds, target = 1000, 30, "under 1 call in 10,000 waits"
	buffer, key := remote.LocalSnowflake().(*runbuffer.Buffer), must(remote.LocalKey(benchKey))
	takeFor := func(seconds int) {
		began := time.Now()
		for call := range seconds * perSecond {
			time.Sleep(time.Until(began.Add(time.Duration(call) * time.Second / perSecond)))
			for _, source := range []firn.Source{buffer, key} {
				must(source.NextID(l.ctx))
			}
		}
	}
	// A key does not count its requests, but the server counts all.
	keyRequests := func() int {
		return int(figure(`firn_request_duration_seconds_count{protocol="grpc"} (\S+)`, get(server.url("/metrics")))) - buffer.Stats().Requests
	}
	takeFor(1)
	warm, warmKey, warmKeyRequests := buffer.Stats(), key.Stats(), keyRequests()
	takeFor(seconds)
	end, endKey := buffer.Stats(), key.Stats()
	time.Sleep(100 * time.Millisecond) // for a request in flight

	l.observe("Go client, snowflake IDs at a steady 1,000 a second", target,
		"%d of %d calls waited; %d IDs fetched in %d requests; %d waited in the first second",
		end.Waits-warm.Waits, seconds*perSecond, end.Fetched-warm.Fetched, end.Requests-warm.Requests, warm.Waits)
	l.observe("Go client, a key's IDs at a steady 1,000 a second", target,
		"%d of %d calls waited; %d IDs fetched in %d requests; %d waited in the first second",
		endKey.Starved-warmKey.Starved, seconds*perSecond, seconds*perSecond+endKey.Remaining-warmKey.Remaining, keyRequests()-warmKeyRequests,
		warmKey.Starved+1) // Starved leaves out the wait for the first range
}
