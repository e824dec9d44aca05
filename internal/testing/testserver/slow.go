package testserver

import (
	"net"
	"sync"
	"testing"
	"time"
)

// SlowRoute returns an address that leads to target with the given round trip, until the test ends.
func SlowRoute(t testing.TB, target string, roundTrip time.Duration) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				server, err := net.Dial("tcp", target)
				if err != nil {
					return
				}
				var ways sync.WaitGroup
				ways.Go(func() { copyLate(server, client, roundTrip/2) })
				ways.Go(func() { copyLate(client, server, roundTrip/2) })
				ways.Wait()
			}()
		}
	}()
	return listener.Addr().String()
}

// copyLate delays each byte by the same time, as distance does, and closes to at the end.
func copyLate(to, from net.Conn, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan chunk, 1024)
	go func() {
		defer close(underWay)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if underWay <- (chunk{data[:n], time.Now().Add(delay)}); err != nil {
				return
			}
		}
	}()
	defer to.Close()
	for c := range underWay {
		time.Sleep(time.Until(c.due))
		_, _ = to.Write(c.data) // the other direction notices a closed connection
	}
}
