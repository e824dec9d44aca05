package respapi

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/service"
)

const (
	// writeBufferBytes holds the replies to one read buffer of INCRs, so they go out in one write.
	writeBufferBytes = 4 << 10

	// lingerTime lets a last reply reach a client that is still sending. Closing
	// a socket with unread input resets it, and the reply would be lost.
	lingerTime = 250 * time.Millisecond
)

var errClosing = errors.New("the server is shutting down")

// A session is one client's connection.
type session struct {
	server  *Server
	conn    net.Conn
	account *admission.Account
	id      int64
	in      *reader
	out     writer

	name          string
	authenticated bool
	caller        *access.Caller // nil without a token
	quit          bool
	queue         *queue  // between MULTI and EXEC
	running       *reader // in, or the queue during EXEC
	shares        shares
	patience      patience
	sentIn        context.Context // the service's deadline when replies were last sent
	writeErr      error

	// A command that follows another with no read or write between starts when that one ended.
	// That halves a pipeline's readings of the clock, which are its largest cost outside the kernel.
	request    service.Request
	backToBack bool

	// Setting a deadline costs as much as a command, so each is set only when it has to move.
	loginBy      time.Time
	commandBy    time.Time // zero until a read finds a command incomplete
	inCommand    bool
	readDeadline time.Time
	writeBy      time.Time
}

func newSession(server *Server, conn net.Conn, id int64) *session {
	s := &session{
		server:        server,
		conn:          conn,
		account:       server.svc.Account(conn),
		id:            id,
		authenticated: !server.svc.Token.Required(),
		loginBy:       time.Now().Add(server.timeouts.login),
	}
	s.in = newReader(s)
	s.running, s.shares = s.in, shares{}
	s.out.Writer = bufio.NewWriterSize(s, writeBufferBytes)
	return s
}

func (s *session) run() {
	if s.handshakeTLS() != nil {
		return
	}
	err := s.serveCommands()
	var malformed protocolError
	switch {
	case errors.Is(err, errHTTP):
		s.out.line("HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: text/plain\r\n",
			"Content-Length: ", strconv.Itoa(len(errHTTP)+2), "\r\n\r\n", string(errHTTP))
	case errors.As(err, &malformed):
		s.out.errorf("ERR", "%v", malformed)
	case err != nil && !s.server.closing.Load():
		return
	}
	if s.out.Flush() == nil && err != nil && s.conn.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, s.conn) // ends when the client hangs up or the time is over
	}
}

func (s *session) handshakeTLS() error {
	conn, secure := s.conn.(*tls.Conn)
	if !secure {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.server.timeouts.slow)
	defer cancel()
	return conn.HandshakeContext(ctx)
}

// serveCommands returns nil after QUIT.
func (s *session) serveCommands() error {
	for !s.quit {
		s.inCommand, s.commandBy = false, time.Time{}
		if _, err := s.in.in.Peek(1); err != nil {
			return err
		}
		s.inCommand = true
		args, err := s.in.read()
		if err != nil {
			return err
		}
		if len(args) > 0 {
			s.handle(args)
		}
		// A slow pipeline is answered as it goes. The deadline changes twice a second, and is cheaper to read than a clock.
		if now := s.server.svc.Deadline(); now != s.sentIn {
			s.sentIn, _ = now, s.out.Flush() // a failure shows in writeErr
		}
		if s.writeErr != nil {
			return s.writeErr
		}
	}
	return nil
}

// Read is called only when the buffered commands are used up, so that is when
// their replies are sent: one write for each batch that a client pipelines.
func (s *session) Read(p []byte) (int, error) {
	if err := s.out.Flush(); err != nil {
		return 0, err
	}
	if err := s.renewReadDeadline(); err != nil {
		return 0, err
	}
	// Checked after the deadline is set, which may have undone Shutdown's.
	if s.server.closing.Load() {
		return 0, errClosing
	}
	n, err := s.conn.Read(p)
	s.patience.noteRead(n == len(p))
	s.sentIn, s.backToBack = s.server.svc.Deadline(), false
	return n, err
}

func (s *session) renewReadDeadline() error {
	limits := &s.server.timeouts
	var deadline time.Time
	switch {
	case s.inCommand:
		if s.commandBy.IsZero() {
			s.commandBy = time.Now().Add(limits.slow)
		}
		deadline = s.commandBy
	case time.Until(s.readDeadline) > limits.idle:
		return nil
	default:
		deadline = time.Now().Add(withSlack(limits.idle))
	}
	if !s.authenticated && deadline.After(s.loginBy) {
		deadline = s.loginBy
	}
	s.readDeadline = deadline
	return s.conn.SetReadDeadline(deadline)
}

// Write sends replies, and gives up on a client that does not take them.
func (s *session) Write(p []byte) (n int, err error) {
	if slow := s.server.timeouts.slow; time.Until(s.writeBy) < slow {
		s.writeBy = time.Now().Add(withSlack(slow))
		err = s.conn.SetWriteDeadline(s.writeBy)
	}
	if err == nil {
		n, err = s.conn.Write(p)
	}
	s.writeErr, s.backToBack = err, false
	return n, err
}

// withSlack lengthens a timeout by a hundredth, for which time its deadline need not be set again.
func withSlack(timeout time.Duration) time.Duration { return timeout + timeout/100 }
