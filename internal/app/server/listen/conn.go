package listen

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/app/server/admission"
)

const (
	// A closed connection stays in the budget while the kernel still sends its last reply, for up to flushTime.
	flushTime = 10 * time.Second
	flushPoll = 50 * time.Millisecond
)

// A conn counts towards its listener's limit and the server's budget.
type conn struct {
	socket
	tcp      *net.TCPConn
	listener *limitedListener
	account  *admission.Account
	closed   sync.Once
	aborted  atomic.Bool
}

func newConn(tcp *net.TCPConn, listener *limitedListener) *conn {
	c := &conn{socket: withRawCalls(tcp), tcp: tcp, listener: listener}
	c.account = listener.options.Budget.Open(c)
	c.reportUnsentTo(c.account.NoteUnsent)
	return c
}

// Account returns the connection's part of the budget.
func (c *conn) Account() *admission.Account { return c.account }

// Abort resets the connection, which frees the kernel's buffers at once.
func (c *conn) Abort() {
	c.aborted.Store(true)
	_ = c.tcp.SetLinger(0) // fails only if already closed
	c.Close()
}

// Close ends reads and writes at once.
func (c *conn) Close() error {
	c.closed.Do(func() {
		if c.isFlushed() {
			c.release()
			return
		}
		_, _ = c.tcp.CloseWrite(), c.tcp.SetDeadline(time.Now()) // a failure means that the client is gone
		go func() {
			for end := time.Now().Add(flushTime); !c.isFlushed() && time.Now().Before(end); {
				time.Sleep(flushPoll)
			}
			c.release()
		}()
	})
	return nil
}

func (c *conn) isFlushed() bool {
	_, unsent := c.Progress()
	return unsent == 0 || c.aborted.Load()
}

// release closes the socket. Its client has had its time, so what has not been sent is discarded.
func (c *conn) release() {
	if !c.isFlushed() {
		_ = c.tcp.SetLinger(0) // as in Abort
	}
	c.listener.open.Add(-1)
	c.tcp.Close()
	c.account.Close()
}
