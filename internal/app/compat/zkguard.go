package compat

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/internal/leaseopt"
)

const (
	machinesPath = "/snowflake/machine-ids"

	// counterMargin is how many old servers may register between two of Firn's
	// renewals without reaching a number that Firn holds.
	counterMargin = 32
)

// ZooKeeperMachines returns the guard that keeps leases clear of the machine
// numbers under /snowflake/machine-ids. ZooKeeper counts those up from 0 and
// cannot be told to skip one, so Firn leases from the top and gives up a number
// that the counter nears. It writes nothing there.
func ZooKeeperMachines(conn *zk.Conn) leaseopt.Guard { return zkGuard{conn} }

type zkGuard struct{ conn *zk.Conn }

func (g zkGuard) Barred(ctx context.Context) (func(worker int64) bool, error) {
	type result struct {
		barred func(int64) bool
		err    error
	}
	done := make(chan result, 1)
	go func() { // the driver takes no context, and ends the call when its connection fails
		barred, err := g.read()
		done <- result{barred, err}
	}()
	select {
	case r := <-done:
		return r.barred, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g zkGuard) Admit(ctx context.Context, worker int64) (bool, error) {
	barred, err := g.Barred(ctx)
	return err == nil && !barred(worker), err
}

func (g zkGuard) read() (func(worker int64) bool, error) {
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
	return func(worker int64) bool { return worker < counter+counterMargin || named[worker] }, nil
}
