package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
)

// patience is how long each round of a call may take. The last has what is left of the timeout.
var patience = [...]time.Duration{2 * time.Second, 4 * time.Second, 1<<63 - 1}

var errClosed = fmt.Errorf("the client is %w", firn.ErrClosed)

// call runs a method under the client's timeout. Within a round grpc-go retries
// by the service config. The rounds cover the two cases that it does not: a
// server that dies halfway through its reply, and one that never answers.
func call[Request, Reply any](
	ctx context.Context, c *Client, method func(context.Context, Request, ...grpc.CallOption) (Reply, error), request Request,
) (reply Reply, err error) {
	start := time.Now()
	left := c.settings.timeout
	for _, limit := range patience {
		round, cancel := context.WithTimeout(ctx, min(limit, left))
		reply, err = method(round, request)
		cancel()
		if err == nil {
			return reply, nil
		}
		left = c.settings.timeout - time.Since(start)
		if code := status.Code(err); left <= 0 || ctx.Err() != nil || code != codes.Unavailable && code != codes.DeadlineExceeded {
			break
		}
	}
	return reply, c.explain(ctx, err)
}

// kinds says which of package firn's errors each status code stands for.
var kinds = map[codes.Code][]error{
	codes.InvalidArgument:    {firn.ErrInvalid},
	codes.Unauthenticated:    {firn.ErrInvalid}, // the caller's settings are wrong, and waiting will not help
	codes.Unimplemented:      {firn.ErrInvalid},
	codes.NotFound:           {firn.ErrUnknownKey},
	codes.FailedPrecondition: {firn.ErrHalted},
	codes.OutOfRange:         {firn.ErrExhausted},
	codes.Unavailable:        {firn.ErrUnavailable},
	codes.DeadlineExceeded:   {firn.ErrUnavailable, context.DeadlineExceeded},
	codes.Canceled:           {firn.ErrUnavailable, context.Canceled},
}

// explain turns a failed call's status into an error that callers can match.
func (c *Client) explain(ctx context.Context, err error) error {
	if c.life.Err() != nil {
		return errClosed
	}
	st := status.Convert(err)
	e := &callError{status: st, message: st.Message(), kinds: kinds[st.Code()]}
	switch {
	case c.servers.empty():
		e.message = fmt.Sprintf("no server has a gRPC address in namespace %q of the store: start one, or check the store and the namespace",
			c.settings.namespace)
	case st.Code() == codes.DeadlineExceeded && ctx.Err() == nil:
		e.message = "no server answered in time: " + e.message
	case st.Code() == codes.Unavailable:
		e.message = "no server could issue: " + unwrapRetries(err)
	}
	return e
}

// unwrapRetries returns the last attempt's message without grpc-go's account of the retries.
func unwrapRetries(err error) string {
	var last interface{ GRPCStatus() *status.Status }
	if errors.As(err, &last) {
		return last.GRPCStatus().Message()
	}
	return err.Error()
}

type callError struct {
	status  *status.Status
	message string
	kinds   []error
}

func (e *callError) Error() string              { return e.message }
func (e *callError) Unwrap() []error            { return e.kinds }
func (e *callError) GRPCStatus() *status.Status { return e.status }
