package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/internal/leaseopt"
)

const (
	machinesPath = "/snowflake/machine-ids"

	// leafRegistry ends the path of Leaf's numbers, /snowflake/NAME/forever.
	leafRegistry = "forever"

	// counterMargin is how many old servers may register between two of Firn's
	// renewals without reaching a number that Firn holds.
	counterMargin = 32

	// registerEvery is the most often that old servers are taken to register, as one in a crash loop does.
	registerEvery = 10 * time.Second
)

// ZooKeeperMachines returns the guard that keeps leases clear of the machine
// numbers under the node registry, by default AprilYoLies/snowflake's. ZooKeeper
// counts those up from 0 and cannot be told to skip one, so Firn leases from the
// top and gives up a number that the counter nears. It writes nothing there.
func ZooKeeperMachines(conn *zk.Conn, registry string, logger *slog.Logger) leaseopt.Guard {
	return newGuard(&zkGuard{conn: conn, registry: cmp.Or(registry, machinesPath), logger: logger}, logger)
}

type zkGuard struct {
	conn     *zk.Conn
	registry string
	logger   *slog.Logger
	warnOnce sync.Once
}

// headroom says how many old servers may register before Firn must leave a worker.
type headroom func(worker int64) int64

func (g *zkGuard) Barred(ctx context.Context) (func(worker int64) bool, error) {
	room, err := g.await(ctx)
	return func(worker int64) bool { return room(worker) == 0 }, err
}

func (g *zkGuard) safeFor(ctx context.Context, worker int64) (time.Duration, error) {
	room, err := g.await(ctx)
	if err != nil {
		return 0, err
	}
	return time.Duration(min(room(worker), 1<<20)) * registerEvery, nil
}

func (g *zkGuard) await(ctx context.Context) (headroom, error) {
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

// takenNumbers are those that old servers have, or once had.
type takenNumbers struct {
	counter int64 // a server may outlive its node, so all below it count
	named   map[int64]bool
}

func (t takenNumbers) headroom(worker int64) int64 {
	if t.named[worker] {
		return 0
	}
	return max(worker+1-t.counter-counterMargin, 0)
}

func (g *zkGuard) read() (headroom, error) {
	taken := takenNumbers{named: make(map[int64]bool)}
	found, err := g.addRegistry(&taken, g.registry)
	if err == nil && !found && path.Base(g.registry) == leafRegistry {
		err = g.addEveryLeaf(&taken)
	}
	if err != nil {
		return nil, err
	}
	return taken.headroom, nil
}

// addEveryLeaf stands in for a registry that is absent. Its name may be mistyped,
// or spelled otherwise by Java, which keeps spaces at the end and reads Latin-1.
func (g *zkGuard) addEveryLeaf(taken *takenNumbers) error {
	parent := path.Dir(path.Dir(g.registry))
	names, _, err := g.children(parent)
	g.warnOnce.Do(func() {
		g.logger.Warn("no Leaf server has registered at this path, so Firn keeps clear of the Leaf servers of every name there; "+
			"check leaf.name and ZooKeeper's address", "path", g.registry)
	})
	for i := 0; i < len(names) && err == nil; i++ {
		_, err = g.addRegistry(taken, path.Join(parent, names[i], leafRegistry))
	}
	return err
}

func (g *zkGuard) addRegistry(taken *takenNumbers, registry string) (found bool, err error) {
	children, stat, err := g.children(registry)
	if stat == nil {
		return false, err // if it is absent, the first old server will create it, and get 0
	}
	// The counter is the number of children ever created, and Cversion counts creations and deletions.
	taken.counter = max(taken.counter, (int64(stat.Cversion)+int64(stat.NumChildren))/2)
	for _, child := range children {
		if worker, err := strconv.ParseInt(child[strings.LastIndex(child, "-")+1:], 10, 64); err == nil {
			taken.named[worker] = true
		}
	}
	return true, nil
}

// children gives no Stat and no error for a node that is absent.
func (g *zkGuard) children(node string) (names []string, stat *zk.Stat, err error) {
	if _, err = g.conn.Sync(node); err == nil { // a follower may lag
		names, stat, err = g.conn.Children(node)
	}
	switch {
	case errors.Is(err, zk.ErrNoNode):
		return nil, nil, nil
	case err != nil:
		return nil, nil, fmt.Errorf("list %s: %w", node, err)
	}
	return names, stat, nil
}
