package respapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/testing/rpctest"
)

// A scriptedConn delivers one batch of commands at each read.
type scriptedConn struct {
	net.Conn
	batch         string
	reads, writes int
}

func (c *scriptedConn) Read(p []byte) (int, error) {
	if c.reads == 0 {
		return 0, io.EOF
	}
	c.reads--
	return copy(p, c.batch), nil
}

func (c *scriptedConn) Write(p []byte) (int, error)    { c.writes++; return len(p), nil }
func (*scriptedConn) SetReadDeadline(time.Time) error  { return nil }
func (*scriptedConn) SetWriteDeadline(time.Time) error { return nil }

func TestPipelineTakesOneWriteAndNoAllocation(t *testing.T) {
	var succeeded int
	svc, _ := rpctest.Open(t, rpctest.NewStore(t), config.Config{}, func(p service.Protocol, _ time.Duration, outcome service.Class) {
		if p == service.RESP && outcome == service.OK {
			succeeded++
		}
	})
	four := encode("INCR", "order") + encode("incrby", "order", "1") + "INCR order\r\n" + encode("SNOWFLAKE")
	conn := &scriptedConn{batch: strings.Repeat(four, 4)}
	s := newSession(New(svc, ""), conn, 1)
	const runs = 1000
	allocations := testing.AllocsPerRun(runs-1, func() {
		conn.reads = 1
		if err := s.serveCommands(); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	})
	if allocations != 0 || conn.writes != runs || succeeded != 16*runs {
		t.Errorf("%d batches of 16: %v allocations each, %d writes, %d IDs", runs, allocations, conn.writes, succeeded)
	}
}

func TestLongPipelineKeepsItsOrder(t *testing.T) {
	p := start(t, config.Config{}).dial()
	const count = 20_000
	p.send(strings.Repeat(encode("INCR", "order"), count) + "*2\r\n$4\r\nIN")
	for i := 1; i <= count; i++ {
		if got := p.reply(); got != fmt.Sprint(":", i) {
			t.Fatalf("reply %d is %q", i, got)
		}
	}
	p.expect("CR\r\n$5\r\norder", fmt.Sprint(":", count+1))
}

func TestOversizedCommandIsRefused(t *testing.T) {
	f := start(t, config.Config{})
	p := f.dial()
	p.send("INCR order\r\n*2\r\n$4\r\nINCR\r\n$1000000000\r\n" + strings.Repeat("INCR order\r\n", 1000))
	if got, want := p.rest(), ":1\r\n-ERR Protocol error: a command has at most 8192 bytes\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	f.dial().expect("INCR order", ":2")
}

func TestHTTPRequestIssuesNothing(t *testing.T) {
	f := start(t, config.Config{})
	response, err := http.Post("http://"+f.addr+"/", "text/plain", strings.NewReader("\r\nINCR order\r\n"))
	rpctest.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusBadRequest || !strings.Contains(string(body), "--http") {
		t.Errorf("got status %d, %q, %v", response.StatusCode, body, err)
	}
	f.dial().expect("INCR order", ":1")
}

func TestShutdownFinishesCommandsInFlight(t *testing.T) {
	f := start(t, config.Config{Only: config.Segment})
	idle, busy := f.dial(), f.dial()
	idle.expect("PING", "+PONG")
	release := f.store.HoldDuring(t, func() { busy.send("INCR order\r\nINCR order\r\n") })

	stopped := make(chan error)
	go func() { stopped <- f.Shutdown(context.Background()) }()
	if rest := idle.rest(); rest != "" {
		t.Errorf("the idle client got %q", rest)
	}
	release()
	if rest := busy.rest(); rest != ":1\r\n:2\r\n" {
		t.Errorf("the busy client got %q", rest)
	}
	rpctest.Must(t, <-stopped)
}
