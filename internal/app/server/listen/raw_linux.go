package listen

import (
	"io"
	"net"
	"sync"
	"syscall"
	"unsafe"
)

// A rawConn reads and writes without telling Go's scheduler of the system call.
// The socket never blocks, so there is nothing for the scheduler to make up
// for, and its watching costs a busy server thread wake-ups on every request.
// Small requests are served about a sixth faster for it.
type rawConn struct {
	net.Conn
	socket  syscall.RawConn
	in, out transfer
}

// A transfer is one direction's call in progress.
type transfer struct {
	mu      sync.Mutex
	trap    uintptr
	buf     []byte
	done    int
	errno   syscall.Errno
	attempt func(fd uintptr) bool // try, bound once so that calls do not allocate
}

func withRawCalls(conn net.Conn) net.Conn {
	socket, _ := conn.(*net.TCPConn).SyscallConn() // fails only on a nil connection
	c := &rawConn{Conn: conn, socket: socket, in: transfer{trap: syscall.SYS_READ}, out: transfer{trap: syscall.SYS_WRITE}}
	c.in.attempt, c.out.attempt = c.in.try, c.out.try
	return c
}

// try reports whether the call is over; if not, the socket is waited for.
func (t *transfer) try(fd uintptr) bool {
	for t.done < len(t.buf) {
		n, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(&t.buf[t.done])), uintptr(len(t.buf)-t.done))
		switch errno {
		case 0:
			if t.done += int(n); t.trap == syscall.SYS_READ {
				return true
			}
		case syscall.EINTR:
		case syscall.EAGAIN:
			return false
		default:
			t.errno = errno
			return true
		}
	}
	return true
}

func (t *transfer) run(p []byte, whenReady func(func(fd uintptr) bool) error) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buf, t.done, t.errno = p, 0, 0
	err := whenReady(t.attempt)
	if t.buf = nil; t.errno != 0 {
		err = t.errno
	}
	return t.done, err
}

func (c *rawConn) Read(p []byte) (int, error) {
	n, err := c.in.run(p, c.socket.Read)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (c *rawConn) Write(p []byte) (int, error) { return c.out.run(p, c.socket.Write) }
