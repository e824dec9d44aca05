package service

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxWait is the longest that a request waits for a tick or for the store.
	MaxWait = 5 * time.Second

	// deadlineShare is how long one context is handed out, so a request gets at
	// least MaxWait less this.
	deadlineShare = 500 * time.Millisecond
)

// deadlines gives all requests that arrive close together one context, because
// a timer for each would cost more than the ID does: pipelined requests would
// take two thirds longer. When idle it does nothing.
type deadlines struct {
	mu      sync.Mutex
	current atomic.Pointer[context.Context]
}

func (d *deadlines) context() context.Context {
	if ctx := d.current.Load(); ctx != nil {
		return *ctx
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if ctx := d.current.Load(); ctx != nil {
		return *ctx
	}
	ctx, cancel := context.WithTimeout(context.Background(), MaxWait)
	context.AfterFunc(ctx, cancel)
	d.current.Store(&ctx)
	time.AfterFunc(deadlineShare, func() { d.current.Store(nil) })
	return ctx
}
