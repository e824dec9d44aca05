package grpcapi

import (
	"net"
	"runtime"
	"sync"
	"sync/atomic"
)

// crowdCalls is how many calls may be under way before connections take turns.
const crowdCalls = 256

// A turnstile paces reading while a crowd of calls is under way. grpc-go starts a goroutine for
// each call that it reads. A burst on thousands of connections would have them all in memory at
// once, although most are about to be refused. It refuses nothing, and an idle CPU passes at once.
type turnstile struct {
	calls atomic.Int64
	mu    sync.Mutex
}

type turnstileConn struct {
	net.Conn
	turnstile *turnstile
}

func (c turnstileConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if t := c.turnstile; t.calls.Load() > crowdCalls {
		t.mu.Lock()
		defer t.mu.Unlock()
		runtime.Gosched() // the calls that have been read go first
	}
	return n, err
}
