package client

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/firn/firn"
)

// A spaceCheck judges the space that each reply names.
type spaceCheck struct {
	logger *slog.Logger

	// wanted is from WithSpace, or else the first name that Discover read. It never
	// changes: a store that holds another space now knows nothing of the IDs given so far.
	wanted  atomic.Pointer[string]
	byName  bool                        // wanted is from WithSpace, so a server has to name it
	lookNow func(context.Context) error // under Discover, reads the store again

	// With no space to keep to, these remember what was seen.
	first  atomic.Pointer[sighting]
	warned sync.Map               // the names of other spaces
	kept   atomic.Pointer[string] // by the calls that use keepToFirst
}

type sighting struct{ space, address string }

func newSpaceCheck(s settings) *spaceCheck {
	c := &spaceCheck{logger: s.logger, byName: s.space != nil}
	c.wanted.Store(s.space)
	return c
}

// learn takes the name that the store gives its space, which is empty until a process has named it.
func (c *spaceCheck) learn(stored string) error {
	if stored == "" {
		return nil
	}
	c.wanted.CompareAndSwap(nil, &stored)
	if wanted := *c.wanted.Load(); stored != wanted {
		return fmt.Errorf("%w: the store held space %s, and now holds space %s", firn.ErrMismatch, wanted, stored)
	}
	return nil
}

// admit returns why the answer of the server at address, which names space, must not be used.
func (c *spaceCheck) admit(ctx context.Context, address, space string) error {
	switch {
	case space == "" && c.byName:
		return fmt.Errorf("%w: server %s names no ID space, so it may not be of space %s", firn.ErrMismatch, address, *c.wanted.Load())
	case space == "":
		return nil
	case c.wanted.Load() == nil && c.lookNow == nil:
		c.warnOfSecondSpace(address, space)
		return nil
	case c.wanted.Load() == nil:
		// The first server to know of spaces may have started since the last listing.
		if err := c.lookNow(ctx); err != nil {
			return fmt.Errorf("%w: server %s is of space %.64q, and the store cannot confirm it: %w", firn.ErrMismatch, address, space, err)
		}
	}
	switch wanted := c.wanted.Load(); {
	case wanted == nil:
		return fmt.Errorf("%w: server %s is of space %.64q, which the store does not hold", firn.ErrMismatch, address, space)
	case space != *wanted:
		return fmt.Errorf("%w: server %s is of space %.64q, not %q", firn.ErrMismatch, address, space, *wanted)
	}
	return nil
}

// keepToFirst is for an answer that admit has passed. If the client has no space to keep to, it refuses all but the first.
func (c *spaceCheck) keepToFirst(address, space string) error {
	if !c.byName && c.lookNow == nil {
		c.kept.CompareAndSwap(nil, &space)
	}
	return c.checkFirst(address, space)
}

// checkFirst refuses what keepToFirst would, and remembers nothing.
func (c *spaceCheck) checkFirst(address, space string) error {
	if kept := c.kept.Load(); kept != nil && space != *kept {
		return fmt.Errorf("%w: server %s is of space %.64q, and this client's first reply was of space %.64q", firn.ErrMismatch, address, space, *kept)
	}
	return nil
}

func (c *spaceCheck) warnOfSecondSpace(address, space string) {
	if c.first.Load() == nil {
		c.first.CompareAndSwap(nil, &sighting{space, address})
	}
	first := c.first.Load()
	if space == first.space {
		return
	}
	if _, known := c.warned.LoadOrStore(space, true); !known {
		c.logger.Warn("these Firn servers are of two ID spaces, so their IDs may repeat each other; name the right one with client.WithSpace",
			"server", first.address, "space", first.space, "other_server", address, "other_space", space)
	}
}
