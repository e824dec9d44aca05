// Package listing remembers what the store last said of keys, workers and servers, so
// that any number of dashboards and scrapes cost it one listing at a time.
package listing

import (
	"fmt"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/presence"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
)

// maxWait is how long a reader waits for the store before it makes do with the last listing.
const maxWait = 2 * time.Second

var errSlow = fmt.Errorf("%w: the store has not answered within %v", firn.ErrUnavailable, maxWait)

// Listings are the caches of one server.
type Listings struct {
	Keys    *Cache[[]segment.Description] // with the families, but not their keys
	Workers *Cache[lease.Registry]
	Servers *Cache[presence.Census] // nil if the server has no store of Firn's own
}

// A Result is the last listing that succeeded.
type Result[T any] struct {
	Value T         // shared between readers, who must not change it
	At    time.Time // zero if no listing has succeeded
	Err   error     // why there is no newer one
}

// A Cache runs one listing at a time, and only when it is read.
type Cache[T any] struct {
	list func() (T, error)

	mu      sync.Mutex
	result  Result[T]
	triedAt time.Time
	running *attempt
}

type attempt struct {
	began time.Time
	done  chan struct{}
}

// NewCache returns a cache of list, which must end by itself.
func NewCache[T any](list func() (T, error)) *Cache[T] { return &Cache[T]{list: list} }

// Get lists again if the last attempt, failed or not, ended over maxAge ago.
func (c *Cache[T]) Get(maxAge time.Duration) Result[T] { return c.GetWithin(maxAge, maxWait) }

// GetWithin is Get for a reader who waits only until the attempt has run for patience.
func (c *Cache[T]) GetWithin(maxAge, patience time.Duration) Result[T] {
	running := c.refresh(maxAge)
	if running != nil {
		select {
		case <-running.done:
			running = nil
		case <-time.After(patience - time.Since(running.began)):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	result := c.result
	if running != nil && result.Err == nil && time.Since(running.began) >= maxWait {
		result.Err = errSlow
	}
	return result
}

// Outdate makes the next Get start a new listing, which will show a write just made.
func (c *Cache[T]) Outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.triedAt, c.running = time.Time{}, nil
}

func (c *Cache[T]) refresh(maxAge time.Duration) *attempt {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil && time.Since(c.triedAt) > maxAge {
		c.running = &attempt{time.Now(), make(chan struct{})}
		go c.run(c.running)
	}
	return c.running
}

func (c *Cache[T]) run(a *attempt) {
	defer close(a.done)
	value, err := c.list()

	c.mu.Lock()
	defer c.mu.Unlock()
	// An outdated attempt still beats having nothing to show.
	if c.running == a || c.result.At.IsZero() {
		if c.result.Err = err; err == nil {
			c.result.Value, c.result.At = value, time.Now()
		}
	}
	if c.running == a {
		c.running, c.triedAt = nil, time.Now()
	}
}
