// Package firntest gives a program's tests the same IDs on every run, with no server or store.
//
// A [Fake] has no goroutine, no timer and no clock, so it also works in a bubble of testing/synctest.
// Every Fake gives the same IDs as any other: use it only in tests.
package firntest

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/snowflake"
)

// start is the time of the first snowflake ID, and the date of a dated key.
var start = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// A Fake is a [firn.Source] of snowflake IDs, and gives a source for each segment key.
// It is safe for concurrent use.
//
// Snowflake ID n, from 0, is that of 2025-01-01T00:00:00Z plus n milliseconds in the default
// layout, with worker and sequence 0. Any key counts from 1, unless it is given to [Fake.Define].
//
// Its methods have the names and types of client.Client's, so one interface can cover both.
// It lacks only LocalKey: pass the source from [Fake.Key] where that one would go.
type Fake struct {
	mu         sync.Mutex
	snowflakes int64 // how many were issued
	keys       map[string]*counter
	failure    error
	closed     bool
}

var _ firn.Source = (*Fake)(nil)

// New returns a Fake that has issued nothing.
func New() *Fake { return new(Fake) }

// Fail makes every call that would need a server return err, such as [firn.ErrUnavailable],
// and use no ID. Fail(nil) ends that.
func (f *Fake) Fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure = err
}

// serve runs work under the lock, unless calls are to fail.
func (f *Fake) serve(work func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed:
		return fmt.Errorf("the fake is %w", firn.ErrClosed)
	case f.failure != nil:
		return f.failure
	}
	return work()
}

// NextID returns the next snowflake ID. It never waits, and so does not look at the context.
func (f *Fake) NextID(ctx context.Context) (firn.ID, error) { return one(f.AppendIDs(ctx, nil, 1)) }

// AppendIDs appends the next n snowflake IDs, 0 to [firn.MaxBatch], to dst. On error it returns dst unchanged.
func (f *Fake) AppendIDs(_ context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	return f.issue(dst, n, func(ids []firn.ID) error {
		for i := range ids {
			id, err := snowflake.DefaultLayout().Compose(snowflake.Parts{Time: start.Add(time.Duration(f.snowflakes) * time.Millisecond)})
			if err != nil {
				return err
			}
			ids[i] = id
			f.snowflakes++
		}
		return nil
	})
}

func (f *Fake) issue(dst []firn.ID, n int, fill func([]firn.ID) error) ([]firn.ID, error) {
	extended, err := batch.Extend(dst, n)
	if err != nil || n == 0 {
		return dst, err
	}
	if err := f.serve(func() error { return fill(extended[len(dst):]) }); err != nil {
		return dst, err
	}
	return extended, nil
}

func one(ids []firn.ID, err error) (firn.ID, error) {
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

// LocalSnowflake returns f itself.
func (f *Fake) LocalSnowflake() firn.Source { return f }

// Layout returns the default layout.
func (f *Fake) Layout(ctx context.Context) (snowflake.Layout, error) {
	if _, err := f.Check(ctx); err != nil {
		return snowflake.Layout{}, err
	}
	return snowflake.DefaultLayout(), nil
}

// Check returns "fake" as the name of the space, or the error that calls for IDs would get.
func (f *Fake) Check(context.Context) (space string, err error) {
	err = f.serve(func() error {
		space = "fake"
		return nil
	})
	return space, err
}

// DropHeld does nothing, since a Fake holds no IDs.
func (f *Fake) DropHeld() {}

// Close makes later calls return [firn.ErrClosed]. A test need not call it.
func (f *Fake) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	return nil
}
