package respapi

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
)

// onFakeTime runs a test against one connection in memory, so that a timeout is
// exact and a busy machine cannot trip it. The server gets its end through wrap.
func onFakeTime(t *testing.T, token string, wrap func(net.Conn) net.Conn, test func(*fixture, *peer)) {
	synctest.Test(t, func(t *testing.T) {
		st := rpctest.NewStore(t)
		svc, _ := rpctest.Open(t, st, config.Config{Only: config.Segment, Token: token}, nil)
		f := &fixture{Server: New(svc, ""), t: t, store: st}
		near, far := net.Pipe()
		defer near.Close()
		f.start(wrap(far), 1)
		test(f, &peer{near, t, bufio.NewReader(near)})
	})
}

func plain(conn net.Conn) net.Conn { return conn }

// requireDropped fails unless the connection lasts for the timeout from now, and no longer.
func (f *fixture) requireDropped(timeout time.Duration) {
	f.t.Helper()
	time.Sleep(timeout - time.Nanosecond)
	if synctest.Wait(); f.connections() != 1 {
		f.t.Fatalf("the client was dropped before %v", timeout)
	}
	time.Sleep(withSlack(timeout) - timeout + time.Nanosecond)
	if synctest.Wait(); f.connections() != 0 {
		f.t.Fatalf("the client is still there after %v", timeout)
	}
}

func TestSlowClientsAreDropped(t *testing.T) {
	// repeat sends text and reads the replies, until the connection fails.
	repeat := func(p *peer, text string) {
		go func() { _, _ = io.Copy(io.Discard, p) }()
		go func() {
			for err := error(nil); err == nil; {
				select {
				case <-time.After(time.Second):
					_, err = io.WriteString(p, text)
				case <-p.t.Context().Done():
					return
				}
			}
		}()
	}
	for name, c := range map[string]struct {
		token   string
		timeout time.Duration
		behave  func(*peer)
	}{
		"idle":             {"", defaultTimeouts.idle, func(*peer) {}},
		"never logs in":    {"s3cret", defaultTimeouts.login, func(p *peer) { repeat(p, "PING\r\n") }},
		"drips a command":  {"", defaultTimeouts.slow, func(p *peer) { p.send("*1\r\n$8000\r\n"); repeat(p, "x") }},
		"never reads back": {"", defaultTimeouts.slow, func(p *peer) { p.send("PING\r\n") }},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeTime(t, c.token, plain, func(f *fixture, p *peer) {
				c.behave(p)
				f.requireDropped(c.timeout)
			})
		})
	}
}

func TestLoginLiftsItsDeadline(t *testing.T) {
	onFakeTime(t, "s3cret", plain, func(_ *fixture, p *peer) {
		p.expect("AUTH s3cret", "+OK")
		time.Sleep(2 * defaultTimeouts.login)
		p.expect("INCR order", ":1")
	})
}

func TestSilentTLSClientIsDropped(t *testing.T) {
	secure := func(conn net.Conn) net.Conn { return tls.Server(conn, new(tls.Config)) }
	onFakeTime(t, "", secure, func(f *fixture, _ *peer) { f.requireDropped(defaultTimeouts.slow) })
}
