//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/firn/firn/internal/firnpb"
)

var protocols = []string{"HTTP", "gRPC", "Redis protocol"}

var errRefused = errors.New("refused")

func (s *cappedServer) dial(protocol string) (net.Conn, error) {
	address := map[string]string{"HTTP": s.http, "gRPC": s.grpc, "Redis protocol": s.resp}[protocol]
	if s.tls != nil {
		return tls.Dial("tcp", address, s.tls)
	}
	return net.Dial("tcp", address)
}

// asking returns a function that asks for count snowflake IDs and reads the reply. Any goroutine may call it.
func (s *cappedServer) asking(protocol string, count int) func() (int, error) {
	switch protocol {
	case "HTTP":
		return s.overHTTP("GET /v1/snowflake?count="+strconv.Itoa(count), func(body io.Reader) (int, error) {
			_, err := io.Copy(io.Discard, body)
			return count, err
		})
	case "gRPC":
		service := s.overGRPC()
		return func() (int, error) {
			reply, err := service.Snowflake(context.Background(), &firnpb.SnowflakeRequest{Count: new(int32(count))})
			return len(reply.GetIds()), err
		}
	}
	return s.exchanging(protocol, fmt.Sprintf("SNOWFLAKE %d\r\n", count), func(in *bufio.Reader) (int, error) {
		line, err := in.ReadString('\n')
		if err == nil && line[0] == '-' {
			return 0, errRefused
		}
		for lines := 2 * count; lines > 0 && err == nil; lines-- {
			_, err = in.ReadSlice('\n')
		}
		return count, err
	})
}

// askingForRuns asks as a client that buffers does: for many IDs, of which it needs one.
func (s *cappedServer) askingForRuns(protocol string) func() (int, error) {
	if protocol == "HTTP" {
		return s.overHTTP("POST /v1/runs/snowflake?count=1000000&min_count=1", func(body io.Reader) (ids int, err error) {
			var reply struct{ Runs []struct{ Count int } }
			err = json.NewDecoder(body).Decode(&reply)
			for _, run := range reply.Runs {
				ids += run.Count
			}
			return ids, err
		})
	}
	service := s.overGRPC()
	return func() (ids int, err error) {
		reply, err := service.Runs(context.Background(), &firnpb.RunsRequest{Count: 1_000_000, MinCount: new(int32(1))})
		for _, run := range reply.GetRuns() {
			ids += int(run.Count)
		}
		return ids, err
	}
}

// overGRPC spreads calls over several connections, since one takes only 256 at a time.
func (s *cappedServer) overGRPC() firnpb.IDServiceClient {
	security := insecure.NewCredentials()
	if s.tls != nil {
		security = credentials.NewTLS(s.tls)
	}
	conns := make(inTurn, 4)
	for range cap(conns) {
		conn := must(grpc.NewClient(s.grpc, grpc.WithTransportCredentials(security)))
		conn.Connect()
		conns <- conn
		s.clients = append(s.clients, conn)
	}
	return firnpb.NewIDServiceClient(conns)
}

type inTurn chan *grpc.ClientConn

func (t inTurn) next() *grpc.ClientConn {
	conn := <-t
	t <- conn
	return conn
}

func (t inTurn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return t.next().Invoke(ctx, method, request, reply, options...)
}

func (t inTurn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return t.next().NewStream(ctx, desc, method, options...)
}

func httpRequest(line string) string {
	if strings.HasPrefix(line, "POST") {
		return line + " HTTP/1.1\r\nHost: firn\r\nContent-Length: 0\r\n\r\n"
	}
	return line + " HTTP/1.1\r\nHost: firn\r\n\r\n"
}

func (s *cappedServer) overHTTP(line string, read func(body io.Reader) (int, error)) func() (int, error) {
	return s.exchanging("HTTP", httpRequest(line), func(in *bufio.Reader) (int, error) {
		reply, err := http.ReadResponse(in, nil)
		if err != nil {
			return 0, err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return 0, errRefused
		}
		return read(reply.Body)
	})
}

// exchanging sends the request on an idle connection, or else on a new one.
func (s *cappedServer) exchanging(protocol, request string, read func(*bufio.Reader) (int, error)) func() (int, error) {
	type link struct {
		net.Conn
		in *bufio.Reader
	}
	idle := make(chan link, 1000)
	return func() (ids int, err error) {
		var c link
		select {
		case c = <-idle:
		default:
			if c.Conn, err = s.dial(protocol); err != nil {
				return 0, err
			}
			c.in = bufio.NewReaderSize(c, 64<<10)
		}
		if _, err = io.WriteString(c, request); err == nil {
			ids, err = read(c.in)
		}
		if (err == nil || errors.Is(err, errRefused)) && len(idle) < cap(idle)/2 {
			idle <- c
		} else {
			c.Close()
		}
		return ids, err
	}
}
