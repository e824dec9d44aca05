package service

import (
	"time"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/clock"
)

// An Observer hears of each request once it is answered. It runs on the
// request's goroutine, so it must be quick and should not allocate.
type Observer func(protocol Protocol, took time.Duration, outcome Class)

// A Request is one request from its start to its answer: who sent it, what it may take, and how long it took.
type Request struct {
	Caller *access.Caller // set by the adapter, once it has checked the token

	observe         Observer
	protocol        Protocol
	start           time.Duration
	admitted, given int
}

// Begin starts a request. Its adapter calls [Request.Admit] before it takes IDs, and [Request.End] once.
func (s *Service) Begin(protocol Protocol) Request {
	if s.observe == nil {
		return Request{}
	}
	return Request{observe: s.observe, protocol: protocol, start: clock.System{}.Monotonic()}
}

// Admit returns how many IDs the request may take, or why it may take none.
func (r *Request) Admit(want access.Want) (most int, err error) {
	if asked := want.Most; want.Least < 1 || want.Least > want.Most || want.Most > MaxRange {
		// Such a request gets no IDs, and taking them gives the error that says why.
		want.Least, want.Most = 0, 0
		_, err = r.Caller.Admit(want)
		return asked, err
	}
	r.admitted, err = r.Caller.Admit(want)
	r.given = r.admitted
	return r.admitted, err
}

// Gave notes that the request got n IDs, where that may be fewer than were admitted.
func (r *Request) Gave(n int) { r.given = n }

// End reports the request, which failed if err is not nil. After it, r is a new request that begins at that moment.
func (r *Request) End(err error) {
	if err != nil {
		r.given = 0
	}
	r.Caller.Settle(r.admitted, r.given)
	r.admitted, r.given = 0, 0
	if r.observe != nil {
		now := clock.System{}.Monotonic()
		r.observe(r.protocol, now-r.start, Classify(err))
		r.start = now
	}
}
