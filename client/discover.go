package client

import (
	"context"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

const (
	// The store is read every listEvery. While a connection is failing or no
	// server is known it is read sooner, but never within listRest of the last time.
	listEvery = 5 * time.Second
	listRest  = time.Second

	listTimeout = 10 * time.Second
)

// Discover returns a client of the servers that hold workers in st, and follows
// them as they come and go. It only reads the store. It fails if the store
// cannot be read now; later, while the store is away, it keeps the servers it knows.
// Until a first server appears, calls get [firn.ErrUnavailable].
//
// It keeps to the ID space that it first finds in st, and refuses a server of
// any other. It accepts one that names no space, as older releases do, unless it has [WithSpace].
func Discover(ctx context.Context, st store.Store, opts ...Option) (*Client, error) {
	if st == nil {
		return nil, fmt.Errorf("%w: client.Discover needs a store", firn.ErrInvalid)
	}
	c, err := newClient(opts)
	if err != nil {
		return nil, err
	}
	c.spaces.lookNow = func(ctx context.Context) error { return c.listServers(ctx, st) }
	if err := c.listServers(ctx, st); err != nil {
		c.Close()
		return nil, err
	}
	c.tasks.Go(func() { c.follow(st) })
	return c, nil
}

func (c *Client) listServers(ctx context.Context, st store.Store) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	options := []lease.Option{lease.WithNamespace(c.settings.namespace)}
	if c.settings.space != nil {
		options = append(options, lease.WithSpace(*c.settings.space))
	}
	registry, err := lease.List(ctx, st, options...)
	if err == nil {
		err = c.spaces.learn(registry.Space)
	}
	if err != nil {
		return fmt.Errorf("list the servers: %w", err)
	}
	var addresses []string
	for _, worker := range registry.Workers {
		if worker.State == lease.Held && worker.Address != "" {
			addresses = append(addresses, worker.Address)
		}
	}
	// A store just back from an outage shows no holder until the servers renew.
	if len(addresses) > 0 {
		c.servers.set(addresses)
	}
	return nil
}

func (c *Client) follow(st store.Store) {
	failing := false
	for c.awaitNextListing() {
		err := c.listServers(c.life, st)
		switch {
		case c.life.Err() != nil:
		case err != nil && !failing:
			c.settings.logger.Warn("keeping the last list of Firn servers", "error", err)
		case err == nil && failing:
			c.settings.logger.Info("listing Firn servers again")
		}
		failing = err != nil
	}
}

// awaitNextListing returns false once the client is closed.
func (c *Client) awaitNextListing() bool {
	select {
	case <-time.After(listRest):
	case <-c.life.Done():
	}
	if !c.servers.empty() {
		select {
		case <-time.After(listEvery - listRest):
		case <-c.servers.doubted:
		case <-c.life.Done():
		}
	}
	return c.life.Err() == nil
}
