package service

import (
	"context"
	"errors"
	"net/http"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/ledger"
)

// ErrOff reports a request for the kind of ID that the server does not issue.
var ErrOff = errors.New("switched off")

// A Class is a kind of outcome. Classes count from 0 to below [Classes].
type Class uint8

// The classes.
const (
	OK Class = iota
	Invalid
	NoToken
	WrongToken
	Forbidden
	RateLimited
	UnknownKey
	KeyExists
	Off
	Halted
	Exhausted
	Unavailable
	Internal

	Classes = int(Internal) + 1
)

// gRPC's status codes, by number so that this package need not import gRPC.
const (
	grpcOK                 = 0
	grpcInvalidArgument    = 3
	grpcNotFound           = 5
	grpcAlreadyExists      = 6
	grpcPermissionDenied   = 7
	grpcResourceExhausted  = 8
	grpcFailedPrecondition = 9
	grpcOutOfRange         = 11
	grpcUnimplemented      = 12
	grpcInternal           = 13
	grpcUnavailable        = 14
	grpcUnauthenticated    = 16
)

// classes is the one place that says how each protocol reports each error. The
// first row that matches counts, so the catch-all causes come last.
var classes = [Classes]struct {
	name   string
	http   int
	grpc   uint32
	redis  string
	causes []error
}{
	OK:          {"ok", http.StatusOK, grpcOK, "", nil},
	Invalid:     {"invalid", http.StatusBadRequest, grpcInvalidArgument, "ERR", []error{firn.ErrInvalid}},
	NoToken:     {"no_token", http.StatusUnauthorized, grpcUnauthenticated, "NOAUTH", []error{access.ErrNoToken}},
	WrongToken:  {"wrong_token", http.StatusUnauthorized, grpcUnauthenticated, "WRONGPASS", []error{access.ErrWrongToken}},
	Forbidden:   {"forbidden", http.StatusForbidden, grpcPermissionDenied, "NOPERM", []error{access.ErrForbidden}},
	RateLimited: {"rate_limited", http.StatusTooManyRequests, grpcResourceExhausted, "TRYAGAIN", []error{access.ErrRateLimited}},
	UnknownKey:  {"unknown_key", http.StatusNotFound, grpcNotFound, "NOKEY", []error{firn.ErrUnknownKey}},
	KeyExists:   {"key_exists", http.StatusConflict, grpcAlreadyExists, "ERR", []error{firn.ErrKeyExists}},
	Off:         {"off", http.StatusNotFound, grpcUnimplemented, "ERR", []error{ErrOff}},
	Halted:      {"halted", http.StatusServiceUnavailable, grpcFailedPrecondition, "HALTED", []error{firn.ErrHalted}},
	Exhausted:   {"exhausted", http.StatusServiceUnavailable, grpcOutOfRange, "EXHAUSTED", []error{firn.ErrExhausted}},
	Unavailable: {"unavailable", http.StatusServiceUnavailable, grpcUnavailable, "TRYAGAIN", []error{
		firn.ErrUnavailable, firn.ErrClosed, firn.ErrClock, firn.ErrWorkerTaken, firn.ErrMismatch,
		context.DeadlineExceeded, context.Canceled,
	}},
	Internal: {"internal", http.StatusInternalServerError, grpcInternal, "ERR", nil},
}

// Classify returns the class of err, which may be nil.
func Classify(err error) Class {
	if err == nil {
		return OK
	}
	for class := range classes {
		for _, cause := range classes[class].causes {
			if errors.Is(err, cause) {
				return Class(class)
			}
		}
	}
	return Internal
}

// A Refusal says what an error's class leaves open.
type Refusal struct {
	Retired bool  `json:"retired,omitempty"`  // the key is retired, so clients drop what they hold
	IDsLeft int64 `json:"ids_left,omitempty"` // the key has these, which are fewer than were needed
}

// RefusalOf returns the details of err.
func RefusalOf(err error) Refusal {
	refusal := Refusal{Retired: errors.Is(err, ledger.ErrRetired)}
	if shortfall, ok := errors.AsType[*ShortfallError](err); ok {
		refusal.IDsLeft = shortfall.Left
	}
	return refusal
}

// String returns the class's name in replies and metrics, such as "unknown_key".
func (c Class) String() string { return classes[c].name }

// HTTPStatus returns the status of an HTTP reply.
func (c Class) HTTPStatus() int { return classes[c].http }

// GRPCCode returns the number of a gRPC status code.
func (c Class) GRPCCode() uint32 { return classes[c].grpc }

// RedisPrefix returns the first word of a Redis error reply.
func (c Class) RedisPrefix() string { return classes[c].redis }
