package service

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
)

func TestHowEachProtocolReportsAnError(t *testing.T) {
	for _, test := range []struct {
		err   error
		http  int
		grpc  codes.Code
		redis string
	}{
		{firn.ErrInvalid, 400, codes.InvalidArgument, "ERR"},
		{access.ErrNoToken, 401, codes.Unauthenticated, "NOAUTH"},
		{access.ErrWrongToken, 401, codes.Unauthenticated, "WRONGPASS"},
		{access.ErrForbidden, 403, codes.PermissionDenied, "NOPERM"},
		{access.ErrRateLimited, 429, codes.ResourceExhausted, "TRYAGAIN"},
		{firn.ErrUnknownKey, 404, codes.NotFound, "NOKEY"},
		{ErrOff, 404, codes.Unimplemented, "ERR"},
		{firn.ErrKeyExists, 409, codes.AlreadyExists, "ERR"},
		{errors.Join(firn.ErrUnavailable, firn.ErrHalted), 503, codes.FailedPrecondition, "HALTED"},
		{firn.ErrExhausted, 503, codes.OutOfRange, "EXHAUSTED"},
		{firn.ErrUnavailable, 503, codes.Unavailable, "TRYAGAIN"},
		{firn.ErrClosed, 503, codes.Unavailable, "TRYAGAIN"},
		{context.DeadlineExceeded, 503, codes.Unavailable, "TRYAGAIN"},
		{errors.New("surprise"), 500, codes.Internal, "ERR"},
	} {
		class := Classify(fmt.Errorf("wrapped: %w", test.err))
		if class.HTTPStatus() != test.http || codes.Code(class.GRPCCode()) != test.grpc || class.RedisPrefix() != test.redis {
			t.Errorf("%v is %v: %d, %v, %s", test.err, class, class.HTTPStatus(), codes.Code(class.GRPCCode()), class.RedisPrefix())
		}
	}
}
