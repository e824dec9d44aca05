package grpcapi

import (
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
)

// grpc-go keeps a reply until its client takes it, however long that is, so a
// client that never reads could hold up to 4 MB on each of its streams. Therefore a
// connection has only a few large replies under way, and is closed if one sticks.
const (
	maxSmallCount   = 1000
	maxLargeReplies = 8
)

// A connection is what a call can learn of the connection it came on.
type connection struct {
	credentials.AuthInfo
	conn        net.Conn
	permits     chan struct{} // one for each large reply under way
	sendTimeout time.Duration
}

// connectionTracker poses as credentials, which is grpc-go's way to attach a
// value to a connection at no cost per call. TLS is the listener's job.
type connectionTracker struct {
	credentials.TransportCredentials
	sendTimeout time.Duration
}

func newConnectionTracker(sendTimeout time.Duration) connectionTracker {
	return connectionTracker{insecure.NewCredentials(), sendTimeout}
}

func (t connectionTracker) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := t.TransportCredentials.ServerHandshake(conn)
	return conn, &connection{info, conn, make(chan struct{}, maxLargeReplies), t.sendTimeout}, err
}

// paceLargeReplies makes a request for many IDs wait for a permit of its connection.
func paceLargeReplies(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if replyCount(req) <= maxSmallCount {
		return handler(ctx, req)
	}
	client, _ := peer.FromContext(ctx)
	c := client.AuthInfo.(*connection)
	select {
	case c.permits <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: this connection has not yet read %d replies of over %d IDs", firn.ErrUnavailable, maxLargeReplies, maxSmallCount)
	}
	message, err := handler(ctx, req)
	if err != nil {
		<-c.permits
		return nil, err
	}
	return &largeReply{message: message, permits: c.permits, stuck: time.AfterFunc(c.sendTimeout, func() { c.conn.Close() })}, nil
}

func replyCount(req any) int32 {
	switch req := req.(type) {
	case *firnpb.SnowflakeRequest:
		return req.GetCount()
	case *firnpb.SegmentRequest:
		return req.GetCount()
	}
	return 0
}

// A largeReply holds a permit until it is sent. It learns of that by being the
// pool that grpc-go returns the encoded bytes to.
type largeReply struct {
	mem.NopBufferPool
	message any
	permits chan struct{}
	stuck   *time.Timer
}

func (r *largeReply) Put(*[]byte) {
	r.stuck.Stop()
	<-r.permits
}

// replyCodec is the protobuf codec, which also knows a largeReply.
type replyCodec struct{ encoding.CodecV2 }

func newReplyCodec() replyCodec { return replyCodec{encoding.GetCodecV2(protocodec.Name)} }

func (c replyCodec) Marshal(v any) (mem.BufferSlice, error) {
	reply, large := v.(*largeReply)
	if !large {
		return c.CodecV2.Marshal(v)
	}
	encoded, err := proto.Marshal(reply.message.(proto.Message))
	if err != nil {
		reply.Put(nil)
		return nil, err
	}
	reply.message = nil
	return mem.BufferSlice{mem.NewBuffer(&encoded, reply)}, nil
}
