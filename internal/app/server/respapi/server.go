// Package respapi serves the service over the Redis protocol.
package respapi

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/app/server/service"
)

type timeouts struct {
	idle  time.Duration // between commands
	login time.Duration // from connecting to giving the token
	slow  time.Duration // for a TLS handshake, the rest of a command, or a write
}

var defaultTimeouts = timeouts{idle: time.Hour, login: 30 * time.Second, slow: 10 * time.Second}

// A Server serves the Redis protocol on one listener.
type Server struct {
	svc      *service.Service
	version  string
	timeouts timeouts

	closing  atomic.Bool
	sessions sync.WaitGroup

	mu       sync.Mutex
	listener net.Listener
	conns    map[net.Conn]struct{}
}

// New returns a server that is not listening yet. It tells clients its version.
func New(svc *service.Service, version string) *Server {
	return &Server{svc: svc, version: version, timeouts: defaultTimeouts, conns: make(map[net.Conn]struct{})}
}

// Refusal returns what a connection past the limit is sent. Clients know these words.
func Refusal() []byte { return []byte("-ERR max number of clients reached\r\n") }

// Serve returns once Shutdown has closed the listener, or when it fails.
func (s *Server) Serve(listener net.Listener) error {
	defer listener.Close()
	s.mu.Lock()
	s.listener = listener
	s.mu.Unlock()
	for id := int64(1); !s.closing.Load(); id++ {
		conn, err := listener.Accept()
		if err == nil {
			s.start(conn, id)
		} else if !s.closing.Load() {
			return err
		}
	}
	return nil
}

func (s *Server) start(conn net.Conn, id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Load() {
		conn.Close()
		return
	}
	s.conns[conn] = struct{}{}
	s.sessions.Go(func() {
		newSession(s, conn, id).run()
		conn.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, conn)
	})
}

// Shutdown answers the commands that have been read and closes each connection, until ctx ends.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closing.Store(true)
	if s.listener != nil {
		s.listener.Close()
	}
	s.mu.Unlock()
	s.eachConn(func(conn net.Conn) { _ = conn.SetReadDeadline(time.Now()) }) // fails only if already closed

	ended := make(chan struct{})
	go func() {
		s.sessions.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		// Closing under TLS writes, and so may wait.
		s.eachConn(func(conn net.Conn) { go conn.Close() })
		return ctx.Err()
	}
}

func (s *Server) eachConn(do func(net.Conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.conns {
		do(conn)
	}
}
