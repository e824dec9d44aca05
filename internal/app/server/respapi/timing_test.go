package respapi

import (
	"bufio"
	"context"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/testing/rpctest"
)

func TestARequestsTimeLeavesOutTheClientsPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Duration
		svc, _ := rpctest.Open(t, rpctest.NewStore(t), config.Config{Only: config.Segment}, func(_ service.Protocol, took time.Duration, _ service.Class) {
			times = append(times, took)
		})
		server := New(svc, "1.2.3")
		near, far := net.Pipe()
		server.start(far, 1)
		client := &peer{near, t, bufio.NewReader(near)}

		client.expect("INCR order", ":1")
		time.Sleep(time.Second) // before it sends
		const pipelined = 200   // errors, which fill the write buffer midway
		client.send(strings.Repeat("INCRBY order x\r\n", pipelined))
		time.Sleep(time.Second) // before it reads
		for range pipelined {
			client.reply()
		}
		rpctest.Must(t, server.Shutdown(context.Background()))
		if len(times) != 1+pipelined || slices.Max(times) != 0 {
			t.Errorf("%d requests were timed, at up to %v", len(times), slices.Max(times))
		}
	})
}
