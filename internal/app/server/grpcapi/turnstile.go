package grpcapi

import (
	"context"
	"math/bits"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// crowdCalls is how many calls may be under way before connections take turns.
	crowdCalls = 256

	// A crowd that has not thinned in crowdTime is waiting for something other than the CPU.
	// A part of it may be too, and would leave the others little room. So no crowd outlasts crowdLife.
	crowdTime = 25 * time.Millisecond
	crowdLife = 250 * time.Millisecond

	// requestBytes is about the least that a call takes on the wire.
	requestBytes = 32
)

// A turnstile paces reading. grpc-go starts a goroutine for each call that it reads, so a burst on thousands
// of connections would have them all in memory at once, although most are about to be refused.
//
// It refuses nothing. Calls that wait for a store or a tick cannot keep it shut, since it soon counts anew without them.
type turnstile struct {
	crowd atomic.Pointer[crowd]

	// A read queues in the lane of its size, and the lanes take turns at the front.
	// So a single call or a window update does not wait behind a whole burst.
	lanes []chan struct{}
	front chan struct{}
}

// A crowd counts calls that are under way.
type crowd struct {
	calls   atomic.Int64
	thinned chan struct{}
	ends    time.Time
}

func newTurnstile() *turnstile {
	t := &turnstile{front: make(chan struct{}, 1)}
	for range bits.Len(readBufferBytes) + 1 {
		t.lanes = append(t.lanes, make(chan struct{}, 1))
	}
	t.countAnew()
	return t
}

func (t *turnstile) countAnew() {
	t.crowd.Store(&crowd{thinned: make(chan struct{}, 1), ends: time.Now().Add(crowdLife)})
}

// A ticket stands for some calls of a crowd. The zero ticket stands for none.
type ticket struct {
	crowd *crowd
	calls int64
}

// enter counts calls in, without a wait.
func (t *turnstile) enter(calls int) ticket {
	c := t.crowd.Load()
	c.calls.Add(int64(calls))
	return ticket{c, int64(calls)}
}

func (k ticket) leave() {
	if k.crowd != nil && k.crowd.calls.Add(-k.calls) < crowdCalls {
		select {
		case k.crowd.thinned <- struct{}{}:
		default:
		}
	}
}

// pass waits for the turn of so many bytes, and counts the calls that they may hold.
func (t *turnstile) pass(bytes int) ticket {
	bytes = min(bytes, readBufferBytes) // a larger read is of one frame
	if len(t.front) > 0 || t.crowd.Load().calls.Load() >= crowdCalls {
		lane := t.lanes[bits.Len(uint(bytes))]
		lane <- struct{}{}
		t.front <- struct{}{}
		defer func() { _, _ = <-lane, <-t.front }()
		t.awaitRoom()
	}
	return t.enter(1 + bytes/requestBytes)
}

func (t *turnstile) awaitRoom() {
	c := t.crowd.Load()
	stuck := time.NewTimer(min(crowdTime, time.Until(c.ends)))
	defer stuck.Stop()
	for c.calls.Load() >= crowdCalls {
		select {
		case <-c.thinned:
		case <-stuck.C:
			t.countAnew()
			return
		}
	}
}

// enterUntil counts one call until ctx ends, or until leave is called.
func (t *turnstile) enterUntil(ctx context.Context) (leave func()) {
	k := t.enter(1)
	stop := context.AfterFunc(ctx, k.leave)
	return func() {
		if stop() {
			k.leave()
		}
	}
}

// A turnstileConn hands over what it has read when its turn comes.
type turnstileConn struct {
	net.Conn
	turnstile *turnstile

	mu      sync.Mutex
	parsing ticket // for the last read, until grpc-go has started its calls and is back for more
}

func (c *turnstileConn) Read(p []byte) (int, error) {
	c.exchange(ticket{})
	n, err := c.Conn.Read(p)
	if err == nil {
		c.exchange(c.turnstile.pass(n))
	}
	return n, err
}

func (c *turnstileConn) Close() error {
	c.exchange(ticket{})
	return c.Conn.Close()
}

func (c *turnstileConn) exchange(next ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.parsing.leave()
	c.parsing = next
}
