// Package service is what a Firn server does, whatever the protocol. HTTP, gRPC,
// the Redis protocol, the admin routes and the metrics are adapters of it.
//
// The methods that issue wait at most [MaxWait], and one that has an ID at hand
// allocates nothing. They do not keep the key. One that takes a context needs it to
// end within that time, as that of [Service.Deadline] does.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

var (
	errSnowflakeOff = fmt.Errorf("snowflake IDs are %w: this server issues only segment IDs", ErrOff)
	errSegmentOff   = fmt.Errorf("segment IDs are %w: this server issues only snowflake IDs", ErrOff)
	errDraining     = fmt.Errorf("%w: the server is shutting down", firn.ErrUnavailable)
)

// Options are what a Service is opened with.
type Options struct {
	Stores  *stores.Set       // open, for each kind of ID that its settings switch on
	Address string            // goes in the worker records, for clients to find; may be empty
	Budget  *admission.Budget // that of the listeners; nil makes a new one
	Observe Observer          // may be nil
}

// A Service issues IDs and manages keys. It is safe for concurrent use.
type Service struct {
	// Token guards issuing and AdminToken the admin routes. Adapters check them.
	Token, AdminToken *access.Guard

	cfg       *config.Config
	stores    *stores.Set
	generator *lease.Generator   // nil if snowflake IDs are off
	keys      *segment.Allocator // nil if segment IDs are off
	line      *admission.Line    // to the generator
	budget    *admission.Budget
	ranges    *Ranges
	observe   Observer
	deadlines deadlines
	draining  atomic.Bool
	leafKeys  leafKeys

	stopWatching func()
}

// Open claims the workers, and returns a Service that is ready to issue.
func Open(ctx context.Context, options Options) (_ *Service, err error) {
	cfg := options.Stores.Config
	tokens := cfg.Tokens()
	s := &Service{
		Token:      access.NewGuard(tokens.Issuing, options.Stores.Logger),
		AdminToken: access.NewGuard(tokens.Admin, options.Stores.Logger),
		cfg:        cfg,
		stores:     options.Stores,
		observe:    options.Observe,
		budget:     cmp.Or(options.Budget, admission.NewBudget(admission.BudgetBytes)),
	}
	s.ranges = newRanges(s)
	if s.stopWatching, err = s.stores.Watch(ctx); err != nil {
		return nil, err
	}
	if cfg.Issues(config.Segment) {
		s.keys, err = s.stores.Allocator(segment.WithIdleChecks())
	}
	if err == nil && cfg.Issues(config.Snowflake) {
		var source batch.RunSource
		if s.generator, err = s.stores.Lease(ctx, lease.WithAddress(options.Address), leaseopt.RunsTo(&source)); err == nil {
			s.line = admission.NewLine(s.supply(source))
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Space returns the name of the ID space, or "" if the keys' table is all that the service has.
func (s *Service) Space() string { return s.stores.SpaceName() }

// Health returns what is known of the space and its mirror. It does not call the store.
func (s *Service) Health() stores.Health { return s.stores.Health() }

// Layout returns the layout of the IDs that the service issues and decodes.
func (s *Service) Layout() snowflake.Layout {
	switch {
	case s.generator != nil:
		return s.generator.Layout()
	case s.cfg.Layout != nil:
		return *s.cfg.Layout
	}
	return snowflake.DefaultLayout()
}

// IssuesSnowflakes reports whether the service has a generator, and so knows its space's layout.
func (s *Service) IssuesSnowflakes() bool { return s.generator != nil }

// Inspect decodes an ID in the named layout, or in the service's if the name is empty.
func (s *Service) Inspect(id uint64, layoutName string) (inspect.Decoded, error) {
	if layoutName == "" {
		return inspect.Decode(s.Layout(), id), nil
	}
	layout, err := snowflake.ParseLayout(layoutName)
	if err != nil {
		return inspect.Decoded{}, err
	}
	return inspect.Decode(layout, id), nil
}

// Ready returns nil, or the reason why callers should go to another server. A
// key that is dry or halted fails its own requests and leaves the server ready.
func (s *Service) Ready() error {
	switch {
	case s.draining.Load():
		return errDraining
	case s.generator != nil:
		return s.generator.Ready()
	}
	return nil
}

// Deadline returns a context that ends within [MaxWait], for an adapter's own waiting.
func (s *Service) Deadline() context.Context { return s.deadlines.context() }

// Drain makes Ready fail from now on. The service still issues.
func (s *Service) Drain() { s.draining.Store(true) }

// Close stops issuing and releases the workers. The stores stay open.
func (s *Service) Close() error {
	s.Drain()
	s.stopWatching()
	if s.keys != nil {
		s.ranges.close()
		s.keys.Close()
	}
	if s.generator != nil {
		return s.generator.Close()
	}
	return nil
}
