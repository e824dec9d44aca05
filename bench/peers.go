//go:build linux

package main

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/firn/firn/internal/firnpb"
)

const sampleReply = `{"ids":["924058421234567168"]}`

// servePeer runs the bare servers, in a process of their own as Firn has.
func servePeer(kind, address string) error {
	listener := must(net.Listen("tcp", address))
	if kind == "grpc" {
		server := grpc.NewServer()
		firnpb.RegisterIDServiceServer(server, emptyService{})
		return server.Serve(listener)
	}

	var last atomic.Int64
	last.Store(924058421234567168)
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	one := []byte(sampleReply)
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/one" {
			_, _ = w.Write(one)
			return
		}
		buf := buffers.Get().(*[]byte)
		defer buffers.Put(buf)
		body, first := append((*buf)[:0], `{"ids":[`...), last.Add(1000)
		for i := range int64(1000) {
			body = append(strconv.AppendInt(append(body, '"'), first+i, 10), '"', ',')
		}
		*buf = append(body[:len(body)-1], "]}"...)
		w.Header().Set("Content-Length", strconv.Itoa(len(*buf)))
		_, _ = w.Write(*buf)
	}))
}

type emptyService struct {
	firnpb.UnimplementedIDServiceServer
}

func (emptyService) Snowflake(context.Context, *firnpb.SnowflakeRequest) (*firnpb.IDs, error) {
	return &firnpb.IDs{}, nil
}
