package listen

import (
	"io"
	"net"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// checkBytes is how much is written between two looks at what the kernel has not sent yet.
const checkBytes = 8 << 10

type socket = *rawConn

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

	// Writes tell report of the bytes that wait in the kernel.
	report              func(bytes int)
	unchecked, reported int
}

func withRawCalls(conn net.Conn) *rawConn {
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
			if t.unchecked += int(n); t.unchecked >= checkBytes {
				t.checkUnsent(fd)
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

func (t *transfer) checkUnsent(fd uintptr) {
	var unsent int32 // stays 0 if the call fails
	_, _, _ = syscall.RawSyscall(syscall.SYS_IOCTL, fd, unix.SIOCOUTQNSD, uintptr(unsafe.Pointer(&unsent)))
	if t.unchecked = 0; t.report != nil && (unsent > 0 || t.reported > 0) {
		t.reported = int(unsent)
		t.report(t.reported)
	}
}

func (c *rawConn) reportUnsentTo(report func(bytes int)) { c.out.report = report }

// Progress is that of an [admission.Conn]. A socket that is closed or reset has nothing waiting.
func (c *rawConn) Progress() (taken uint64, unsent int) {
	_ = c.socket.Control(func(fd uintptr) {
		if info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil && info.State != unix.BPF_TCP_CLOSE {
			taken, unsent = info.Bytes_acked, int(info.Notsent_bytes)
		}
	})
	return taken, unsent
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
