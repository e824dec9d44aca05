package etcdstore

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn/store/internal/backend"
)

const (
	// silenceWait is how long a member may be silent before another is asked too.
	silenceWait = time.Second

	// refusalWait is the pause after a member has said that it cannot serve. It doubles, for an election.
	refusalWait = 5 * time.Millisecond
)

// askAnyMember sends a request until some member answers it, for up to 5
// seconds. The client takes the members in turn, even one that is cut off from
// the others or from this host.
//
// A reply is not final if an earlier copy of the request may have caused it.
// That copy then gets one more silenceWait to answer.
func askAnyMember[T any](ctx context.Context, request func(context.Context) (reply T, final bool, err error)) (T, error) {
	ctx, cancel := backend.Deadline(clientv3.WithRequireLeader(ctx))
	defer cancel()
	type outcome struct {
		reply T
		final bool
		err   error
	}
	var (
		outcomes = make(chan outcome)
		pending  int
		last     outcome
		answered bool // last holds a reply
		pause    = refusalWait
	)
	send := func() {
		pending++
		go func() {
			var o outcome
			o.reply, o.final, o.err = request(ctx)
			select {
			case outcomes <- o:
			case <-ctx.Done():
			}
		}()
	}
	send()
	next := time.NewTimer(silenceWait)
	defer next.Stop()
	for {
		select {
		case o := <-outcomes:
			pending--
			switch {
			case o.err == nil && (o.final || pending == 0):
				return o.reply, nil
			case answered:
			case o.err == nil:
				last, answered = o, true
				next.Reset(silenceWait)
			case isUnavailable(o.err):
				last = o
				next.Reset(pause)
				pause = min(2*pause, silenceWait/4)
			default:
				return o.reply, backend.Cause(ctx, o.err)
			}
		case <-next.C:
			if answered {
				return last.reply, nil
			}
			send()
			next.Reset(silenceWait)
		case <-ctx.Done():
			if last.err == nil && !answered {
				last.err = ctx.Err()
			}
			return last.reply, backend.Cause(ctx, last.err)
		}
	}
}

func isUnavailable(err error) bool {
	if failure, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return failure.Code() == codes.Unavailable
	}
	return status.Code(err) == codes.Unavailable
}
