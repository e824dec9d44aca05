package firn

import "errors"

// Firn wraps these errors with the details of each case. Match them with [errors.Is].
var (
	// ErrInvalid reports bad input: a malformed ID, layout, key or count.
	ErrInvalid = errors.New("invalid input")

	// ErrUnavailable reports that nothing can be issued safely now, usually
	// because the store is away. A later call may succeed.
	ErrUnavailable = errors.New("unavailable")

	// ErrExhausted reports that a layout has reached its end, or a key 2^63.
	ErrExhausted = errors.New("out of IDs")

	// ErrClosed reports a call after Close.
	ErrClosed = errors.New("closed")

	// ErrClock reports a clock that is before the layout's epoch or far from the store's.
	ErrClock = errors.New("bad clock")

	// ErrWorkerTaken reports that others hold the worker numbers that were asked for.
	ErrWorkerTaken = errors.New("no free worker number")

	// ErrMismatch reports a store or a server that is not the one meant: it has
	// another layout, another space or a newer format, or its space has moved.
	ErrMismatch = errors.New("namespace mismatch")

	// ErrUnknownKey reports a segment key that has not been created.
	ErrUnknownKey = errors.New("unknown key")

	// ErrKeyExists reports an attempt to create a segment key twice.
	ErrKeyExists = errors.New("key exists")

	// ErrHalted reports a segment key that stopped because its store lost
	// writes. It issues again once an operator has advanced it.
	ErrHalted = errors.New("key halted")
)
