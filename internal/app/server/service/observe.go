package service

import (
	"time"

	"github.com/firn/firn/internal/clock"
)

// A Protocol is a way to reach the service. Protocols count from 0 to below [Protocols].
type Protocol uint8

// The protocols.
const (
	HTTP Protocol = iota
	GRPC
	RESP

	Protocols = int(RESP) + 1
)

// String returns the name of the protocol's flag.
func (p Protocol) String() string { return [Protocols]string{"http", "grpc", "resp"}[p] }

// An Observer hears of each request once it is answered. It runs on the
// request's goroutine, so it must be quick and should not allocate.
type Observer func(protocol Protocol, took time.Duration, outcome Class)

// A Request times one request for the [Observer].
type Request struct {
	observe  Observer
	protocol Protocol
	start    time.Duration
}

// Begin starts to time a request. Its adapter calls [Request.End] once.
func (s *Service) Begin(protocol Protocol) Request {
	if s.observe == nil {
		return Request{}
	}
	return Request{s.observe, protocol, clock.System{}.Monotonic()}
}

// End reports the request, which failed if err is not nil.
func (r Request) End(err error) {
	if r.observe != nil {
		r.observe(r.protocol, clock.System{}.Monotonic()-r.start, Classify(err))
	}
}
