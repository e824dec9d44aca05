package client_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

// A faultyServer fails its first calls in a given way, and then issues the number of the call.
// Like a server from before spaces, it names none.
type faultyServer struct {
	firnpb.UnimplementedIDServiceServer
	failures int64
	fail     func(context.Context) error
	calls    atomic.Int64
}

func (s *faultyServer) Snowflake(ctx context.Context, _ *firnpb.SnowflakeRequest) (*firnpb.IDs, error) {
	call := s.calls.Add(1)
	if call <= s.failures {
		return nil, s.fail(ctx)
	}
	return &firnpb.IDs{Ids: []int64{call}}, nil
}

func connectFaulty(t *testing.T, failures int64, fail func(context.Context) error, opts ...client.Option) *client.Client {
	t.Helper()
	return connect(t, []string{startFaulty(t, failures, fail)}, opts...)
}

func startFaulty(t *testing.T, failures int64, fail func(context.Context) error) (address string) {
	t.Helper()
	return startStandIn(t, &faultyServer{failures: failures, fail: fail})
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return status.FromContextError(ctx.Err()).Err()
}

func TestCallIsRepeated(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		failures int64
		fail     func(context.Context) error
	}{
		"unavailable": {4, func(context.Context) error { return status.Error(codes.Unavailable, "not now") }},
		"cut off in its reply": {1, func(ctx context.Context) error {
			return errors.Join(grpc.SendHeader(ctx, nil), status.Error(codes.Unavailable, "gone"))
		}},
		"never answered": {1, hang},
	} {
		id, err := connectFaulty(t, c.failures, c.fail).NextID(t.Context())
		if err != nil || int64(id) <= c.failures {
			t.Errorf("%s: got %d, %v", name, id, err)
		}
	}
}

func TestTimeout(t *testing.T) {
	err := nextError(t, connectFaulty(t, 100, hang, client.WithTimeout(50*time.Millisecond)))
	requireError(t, err, firn.ErrUnavailable, "no server answered in time")
	requireError(t, err, context.DeadlineExceeded, "")
}

func TestErrorsSurviveTheWire(t *testing.T) {
	t.Parallel()
	for _, kind := range []error{firn.ErrInvalid, firn.ErrUnknownKey, firn.ErrHalted, firn.ErrExhausted, firn.ErrUnavailable} {
		sent := status.Error(codes.Code(service.Classify(kind).GRPCCode()), "the server's words")
		requireError(t, nextError(t, connectFaulty(t, 100, func(context.Context) error { return sent })), kind, "the server's words")
	}
}

func TestShortReplyIsAnError(t *testing.T) {
	if ids, err := connectFaulty(t, 0, nil).AppendIDs(t.Context(), nil, 2); err == nil {
		t.Errorf("one ID passed for two: %v", ids)
	}
}
