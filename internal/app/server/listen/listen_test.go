package listen

import (
	"io"
	"log/slog"
	"net"
	"testing"
	"time"
)

func TestTheLimitCountsEachConnectionOnce(t *testing.T) {
	listener, err := Open(Options{Addr: "127.0.0.1:0", MaxConnections: 1, Refusal: []byte("full"), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	accepted := make(chan net.Conn, 1)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- conn
		}
	}()
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		return conn
	}

	for range 3 {
		dial()
		admitted := <-accepted
		if got, err := io.ReadAll(dial()); string(got) != "full" {
			t.Fatalf("a connection past the limit got %q, %v", got, err)
		}
		admitted.Close()
		admitted.Close()
	}
}
