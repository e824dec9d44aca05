package testserver

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const probeTimeout = 5 * time.Second

// probe returns nil once the server can take a write.
func (s *Server) probe() error {
	// A plain dial first keeps the drivers from logging each failed attempt.
	if err := listening(s.Addr); err != nil {
		return err
	}
	switch s.Kind {
	case ZooKeeper:
		return expect(s.ask("srvr"), "Mode: ")
	case Etcd:
		return expect(s.fetch("/health"), `"true"`)
	case Redis:
		return expect(s.ask("PING\r\nQUIT\r\n"), "+PONG", "-NOAUTH")
	default:
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		return s.admin(ctx, "SELECT 1")
	}
}

func listening(addr string) error {
	conn, err := net.DialTimeout("tcp", addr, probeTimeout)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (s *Server) leads() bool {
	if s.Kind == ZooKeeper {
		return strings.Contains(s.ask("srvr"), "Mode: leader")
	}
	return strings.Contains(s.fetch("/metrics"), "\netcd_server_is_leader 1")
}

func expect(reply string, anyOf ...string) error {
	for _, want := range anyOf {
		if strings.Contains(reply, want) {
			return nil
		}
	}
	return fmt.Errorf("it answers %.200q", reply)
}

// ask sends a request and returns all that the server says, or the error's text.
func (s *Server) ask(request string) string {
	conn, err := net.DialTimeout("tcp", s.Addr, probeTimeout)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	// ZooKeeper may never answer a request that arrives while it starts.
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	fmt.Fprint(conn, request)
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

// fetch returns the body of an HTTP reply, or the error's text.
func (s *Server) fetch(path string) string {
	client := http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Get("http://" + s.Addr + path)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}
