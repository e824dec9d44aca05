package e2e

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// The layout gives each reply in under a second, and a request waits for up to five.
func TestABurstIsPartlyServedAndTheRestRefused(t *testing.T) {
	t.Parallel()
	s := newMachine(t).Serve("--layout", "sonyflake", "--resp", "127.0.0.1:0")
	const clients, count = 40, 20_000
	var (
		callers         sync.WaitGroup
		served, refused atomic.Int64
	)
	for i := range clients {
		callers.Go(func() {
			var (
				reply string
				err   error
			)
			if i%2 == 0 {
				reply, err = firstLineOfReply(s.RESP, fmt.Sprintf("SNOWFLAKE %d\r\n", count))
			} else if _, err = s.TryIDs(fmt.Sprint("/v1/snowflake?count=", count)); err != nil {
				reply, err = err.Error(), nil
			}
			switch {
			case err != nil:
				t.Error(err)
			case strings.Contains(reply, "overloaded") && (strings.HasPrefix(reply, "-TRYAGAIN") || strings.Contains(reply, "status 503")):
				refused.Add(1)
			case reply == "" || reply == fmt.Sprintf("*%d\r\n", count):
				served.Add(1)
			default:
				t.Errorf("got %q", reply)
			}
		})
	}
	s.IDs("/v1/snowflake")
	callers.Wait()
	counted := scrapedValue(t, s.Get("/metrics").Body, `firn_overload_refusals_total{short_of="ids"}`)
	if served.Load() == 0 || refused.Load() == 0 || counted != float64(refused.Load()) {
		t.Errorf("%d were served and %d refused, and the metric says %v", served.Load(), refused.Load(), counted)
	}
}

func TestClientsThatDoNotReadMakeWayForOneThatDoes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Must("keys", "create", "order")
	s := m.Serve()
	const path = "/v1/segment/order?count=100000"
	for range 30 {
		conn, err := net.Dial("tcp", s.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, strings.Repeat("GET "+path+" HTTP/1.1\r\nHost: test\r\n\r\n", 30))
	}
	eventually(t, "clients are dropped", func() bool {
		return scrapedValue(t, s.Get("/metrics").Body, "firn_overload_dropped_clients_total") > 0
	})
	eventually(t, "a client that reads is served", func() bool {
		ids, _ := s.TryIDs(path)
		return len(ids) == 100_000
	})
	if held := scrapedValue(t, s.Get("/metrics").Body, "firn_reply_bytes"); held > 48<<20 {
		t.Errorf("replies hold %v bytes", held)
	}
}

func firstLineOfReply(address, command string) (string, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	fmt.Fprint(conn, command)
	return bufio.NewReader(conn).ReadString('\n')
}
