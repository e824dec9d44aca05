package grpcapi

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/service"
)

// grpc-go keeps a reply until its client takes it, however long that is. So a reply
// holds memory of the budget until it is sent, and its connection is dropped if it sticks.
const (
	// Following every small reply would slow each call. So one in sampledCalls stands for them all.
	sampledCalls = 16
	callBytes    = 2 << 10 // what grpc-go keeps of a call, beside its reply

	// trackedBytes is the least that grpc-go gives back to a pool.
	trackedBytes = 1<<10 + 1
)

// A connection is what a call can learn of the connection it came on.
type connection struct {
	credentials.AuthInfo
	account     *admission.Account
	sendTimeout time.Duration
	calls       atomic.Uint32
}

func connectionOf(ctx context.Context) *connection {
	client, _ := peer.FromContext(ctx)
	return client.AuthInfo.(*connection)
}

// connectionTracker poses as credentials, which is grpc-go's way to attach a
// value to a connection at no cost per call. TLS is the listener's job.
type connectionTracker struct {
	credentials.TransportCredentials
	svc         *service.Service
	turnstile   *turnstile
	sendTimeout time.Duration
}

func newConnectionTracker(svc *service.Service, turnstile *turnstile, sendTimeout time.Duration) connectionTracker {
	return connectionTracker{insecure.NewCredentials(), svc, turnstile, sendTimeout}
}

func (t connectionTracker) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	account := t.svc.Account(conn)
	conn, info, err := t.TransportCredentials.ServerHandshake(conn)
	return &turnstileConn{Conn: conn, turnstile: t.turnstile}, &connection{AuthInfo: info, account: account, sendTimeout: t.sendTimeout}, err
}

// A call is the context of a handler, through which it holds memory for its reply.
type call struct {
	context.Context
	started func() // tells the turnstile that its handler runs
	hold    *admission.Hold
}

type callKey struct{}

func (c *call) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.Context.Value(key)
}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// holdReply sets memory aside for the reply of the call that ctx belongs to.
func holdReply(ctx context.Context, bytes int) (err error) {
	callOf(ctx).hold, err = connectionOf(ctx).account.Hold(ctx, bytes)
	return err
}

// withSending returns the service with handlers that send their replies themselves, as grpc-go
// would. Clients see no difference, but only so does a handler learn what became of its reply.
func withSending(desc grpc.ServiceDesc, turnstile *turnstile, intercept grpc.UnaryServerInterceptor) *grpc.ServiceDesc {
	methods := desc.Methods
	desc.Methods, desc.Streams = nil, nil
	for _, method := range methods {
		desc.Streams = append(desc.Streams, grpc.StreamDesc{StreamName: method.MethodName, Handler: func(server any, stream grpc.ServerStream) error {
			c := callOf(stream.Context())
			// The turnstile does not count a call while its request is awaited, or one client could fill it.
			var working ticket
			defer func() { working.leave() }()
			receive := func(request any) error {
				c.started()
				err := stream.RecvMsg(request)
				working = turnstile.enter(1)
				return err
			}
			reply, err := method.Handler(server, stream.Context(), receive, intercept)
			if err != nil {
				c.hold.Release()
				return err
			}
			return c.send(stream, reply.(proto.Message))
		}})
	}
	return &desc
}

func (c *call) send(stream grpc.ServerStream, message proto.Message) error {
	conn := connectionOf(c)
	if c.hold == nil {
		if conn.calls.Add(1)%sampledCalls != 0 {
			return stream.SendMsg(message)
		}
		c.hold = conn.account.Charge(sampledCalls * (callBytes + proto.Size(message)))
	}
	if err := c.Err(); err != nil {
		c.hold.Release()
		return status.FromContextError(err).Err()
	}
	c.hold.Ready()
	reply := &heldReply{message: message, hold: c.hold, stuck: time.AfterFunc(conn.sendTimeout, conn.account.Drop)}
	err := stream.SendMsg(reply)
	// If a call is cancelled while its reply is being queued, grpc-go forgets the reply and never gives it back.
	if err != nil || c.Err() != nil {
		reply.Put(nil)
	}
	return err
}

// A heldReply holds its memory until it is sent. It learns of that by being the
// pool that grpc-go returns the encoded bytes to.
type heldReply struct {
	mem.NopBufferPool
	message proto.Message
	hold    *admission.Hold
	stuck   *time.Timer
}

func (r *heldReply) Put(*[]byte) {
	r.stuck.Stop()
	r.hold.Release()
}

// replyCodec is the protobuf codec, which also knows a heldReply.
type replyCodec struct{ encoding.CodecV2 }

func newReplyCodec() replyCodec { return replyCodec{encoding.GetCodecV2(protocodec.Name)} }

func (c replyCodec) Marshal(v any) (mem.BufferSlice, error) {
	reply, held := v.(*heldReply)
	if !held {
		return c.CodecV2.Marshal(v)
	}
	encoded := make([]byte, 0, max(proto.Size(reply.message), trackedBytes))
	encoded, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(encoded, reply.message)
	if err != nil {
		return nil, err
	}
	reply.message = nil
	return mem.BufferSlice{mem.NewBuffer(&encoded, reply)}, nil
}
