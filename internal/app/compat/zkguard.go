package compat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/internal/leaseopt"
)

const (
	machinesPath = "/snowflake/machine-ids"

	// counterMargin is how many old servers may register between two of Firn's
	// renewals without reaching a number that Firn holds.
	counterMargin = 32

	// registerEvery is the most often that old servers are taken to register, as one in a crash loop does.
	registerEvery = 10 * time.Second
)

// ZooKeeperMachines returns the guard that keeps leases clear of the machine
// numbers under /snowflake/machine-ids. ZooKeeper counts those up from 0 and
// cannot be told to skip one, so Firn leases from the top and gives up a number
// that the counter nears. It writes nothing there.
func ZooKeeperMachines(conn *zk.Conn, logger *slog.Logger) leaseopt.Guard {
	return newGuard(zkGuard{conn}, logger)
}

type zkGuard struct{ conn *zk.Conn }

// headroom says how many old servers may register before Firn must leave a worker.
type headroom func(worker int64) int64

func (g zkGuard) Barred(ctx context.Context) (func(worker int64) bool, error) {
	room, err := g.await(ctx)
	return func(worker int64) bool { return room(worker) == 0 }, err
}

func (g zkGuard) safeFor(ctx context.Context, worker int64) (time.Duration, error) {
	room, err := g.await(ctx)
	if err != nil {
		return 0, err
	}
	return time.Duration(min(room(worker), 1<<20)) * registerEvery, nil
}

func (g zkGuard) await(ctx context.Context) (headroom, error) {
	type result struct {
		room headroom
		err  error
	}
	done := make(chan result, 1)
	go func() { // the driver takes no context, and ends the call when its connection fails
		room, err := g.read()
		done <- result{room, err}
	}()
	select {
	case r := <-done:
		return r.room, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g zkGuard) read() (headroom, error) {
	var (
		children []string
		stat     *zk.Stat
	)
	_, err := g.conn.Sync(machinesPath) // a follower may lag
	if err == nil {
		children, stat, err = g.conn.Children(machinesPath)
	}
	if errors.Is(err, zk.ErrNoNode) { // the first old server will create it, and get 0
		stat = new(zk.Stat)
	} else if err != nil {
		return nil, fmt.Errorf("list %s: %w", machinesPath, err)
	}

	// The counter is the number of children ever created, and Cversion counts
	// creations and deletions. A server may outlive its node, so all below it are barred.
	counter := (int64(stat.Cversion) + int64(stat.NumChildren)) / 2
	named := make(map[int64]bool)
	for _, child := range children {
		if worker, err := strconv.ParseInt(child[strings.LastIndex(child, "-")+1:], 10, 64); err == nil {
			named[worker] = true
		}
	}
	return func(worker int64) int64 {
		if named[worker] {
			return 0
		}
		return max(worker+1-counter-counterMargin, 0)
	}, nil
}
