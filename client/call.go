package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/ledger"
)

// patience is how long each round of a call may take. The last has what is left of the timeout.
var patience = [...]time.Duration{2 * time.Second, 4 * time.Second, 1<<63 - 1}

var errClosed = fmt.Errorf("the client is %w", firn.ErrClosed)

// A method is a call of the stub, whose reply names the server's space.
type method[Request any, Reply spaced] func(context.Context, Request, ...grpc.CallOption) (Reply, error)

type spaced interface{ GetSpace() string }

// call runs a method under the client's timeout. Within a round grpc-go retries
// by the service config. The rounds cover the two cases that it does not: a
// server that dies halfway through its reply, and one that never answers.
// To meet a server of another space uses up no round.
func call[Request any, Reply spaced](ctx context.Context, c *Client, method method[Request, Reply], request Request) (none Reply, err error) {
	start := time.Now()
	left := c.settings.timeout
	var refused error
	for round := 0; round < len(patience) && left > 0; left = c.settings.timeout - time.Since(start) {
		if cause := c.servers.allRefused.Load(); cause != nil {
			refused, err = *cause, nil
			break
		}
		var reply Reply
		if reply, err = attempt(ctx, c, min(patience[round], left), method, request); err == nil {
			return reply, nil
		}
		if errors.Is(err, firn.ErrMismatch) {
			refused, err = err, nil
			continue
		}
		if code := status.Code(err); ctx.Err() != nil || code != codes.Unavailable && code != codes.DeadlineExceeded {
			break
		}
		round++
	}
	return none, c.explain(ctx, err, refused)
}

// attempt makes one call. If a server of another space answers, even with an
// error, that server is taken out of use and the error is a [firn.ErrMismatch].
func attempt[Request any, Reply spaced](
	ctx context.Context, c *Client, limit time.Duration, method method[Request, Reply], request Request,
) (none Reply, _ error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var (
		server  peer.Peer
		trailer metadata.MD
	)
	reply, err := method(ctx, request, grpc.Peer(&server), grpc.Trailer(&trailer))
	space := reply.GetSpace()
	if named := trailer[firnpb.SpaceTrailer]; err != nil && len(named) > 0 {
		space = named[0]
	} else if err != nil && !isVerdict(err) {
		return none, err
	}
	address := listedAddress(&server)
	if cause := c.spaces.admit(ctx, address, space); cause != nil {
		c.servers.refuse(address, cause)
		return none, cause
	}
	return reply, err
}

// isVerdict tells what a server has to say about a request from a failure to get its answer.
func isVerdict(err error) bool {
	matches := kinds[status.Code(err)]
	return len(matches) > 0 && !slices.Contains(matches, firn.ErrUnavailable)
}

// kinds says which of package firn's errors each status code stands for.
var kinds = map[codes.Code][]error{
	codes.InvalidArgument:    {firn.ErrInvalid},
	codes.Unauthenticated:    {firn.ErrInvalid}, // the caller's settings are wrong, and waiting will not help
	codes.PermissionDenied:   {firn.ErrInvalid},
	codes.ResourceExhausted:  {firn.ErrUnavailable},
	codes.Unimplemented:      {firn.ErrInvalid},
	codes.NotFound:           {firn.ErrUnknownKey},
	codes.FailedPrecondition: {firn.ErrHalted},
	codes.OutOfRange:         {firn.ErrExhausted},
	codes.Unavailable:        {firn.ErrUnavailable},
	codes.DeadlineExceeded:   {firn.ErrUnavailable, context.DeadlineExceeded},
	codes.Canceled:           {firn.ErrUnavailable, context.Canceled},
}

// explain turns a failed call's status into an error that callers can match.
// If the call also met a server of another space, refused says so; then err may be nil.
func (c *Client) explain(ctx context.Context, err, refused error) error {
	switch {
	case c.life.Err() != nil:
		return errClosed
	case err == nil:
		return refused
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
	if refusalOf(err).GetRetired() {
		e.kinds = append(slices.Clip(e.kinds), ledger.ErrRetired)
	}
	if refused != nil && !isVerdict(err) {
		e.message, e.kinds = e.message+"; "+refused.Error(), append(slices.Clip(e.kinds), refused)
	}
	return e
}

// refusalOf returns the details that a server gave with its error, or nil.
func refusalOf(err error) *firnpb.Refusal {
	for _, detail := range status.Convert(err).Details() {
		if refusal, ok := detail.(*firnpb.Refusal); ok {
			return refusal
		}
	}
	return nil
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
