package compat_test

import (
	"context"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

func connectZooKeeper(t *testing.T, addr string) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{addr}, 30*time.Second, zk.WithLogger(slog.NewLogLogger(discard.Handler(), slog.LevelInfo)))
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestZooKeeperMachines(t *testing.T) {
	t.Parallel() // it waits for a renewal

	// The path is fixed, so the server cannot be shared.
	server := testserver.Start(t, testserver.ZooKeeper)
	conn, st := connectZooKeeper(t, server.Addr), new(store.Memory)
	guard := leaseopt.Beside(compat.ZooKeeperMachines(conn, "", slog.Default()))
	create := func(path string, flags int32) string {
		path, err := conn.Create(path, nil, flags, zk.WorldACL(zk.PermAll))
		check(t, err)
		return path
	}
	register := func() (path string, machine int64) { // as an old server does
		path = create("/snowflake/machine-ids/old-", zk.FlagSequence)
		machine, err := strconv.ParseInt(path[len(path)-10:], 10, 64)
		check(t, err)
		return path, machine
	}
	wantLowestFree := func(worker int64) {
		t.Helper()
		_, err := newLease(t, st, guard, lease.WithWorkers(0, worker-1))
		wantError(t, err, firn.ErrWorkerTaken)
		gen, err := newLease(t, st, guard, lease.WithWorkers(0, worker))
		check(t, err)
		if got := machineOf(t, gen); got != worker {
			t.Fatalf("leased %d, want %d", got, worker)
		}
		check(t, gen.Close())
	}

	// With no path yet, room is left for the first old servers.
	wantLowestFree(32)
	gen, err := newLease(t, st, guard)
	check(t, err)
	if got := machineOf(t, gen); got < 1000 {
		t.Errorf("leased %d, not one from the top", got)
	}

	// Deleting nodes neither lowers the counter nor raises it.
	create("/snowflake", 0)
	create("/snowflake/machine-ids", 0)
	for range 5 {
		path, _ := register()
		check(t, conn.Delete(path, -1))
	}
	_, last := register()
	wantLowestFree(last + 1 + 32)

	create("/snowflake/machine-ids/by-hand-0000000900", 0)
	_, err = newLease(t, st, guard, lease.WithWorker(900))
	wantError(t, err, firn.ErrWorkerTaken)

	// A running generator moves away while the counter is still well below its number.
	blocker, err := newLease(t, st, guard, lease.WithWorkers(51, 60), lease.WithWidth(10))
	check(t, err)
	gen, err = newLease(t, st, guard, lease.WithWorkers(50, 60))
	check(t, err)
	check(t, blocker.Close())
	if got := machineOf(t, gen); got != 50 {
		t.Fatalf("leased %d, want 50", got)
	}
	for last < 50-32 {
		_, last = register()
	}
	if got := waitForMove(t, gen, 50); got <= 50 {
		t.Errorf("moved to %d", got)
	}

	t.Run("a silent server admits nothing", func(t *testing.T) {
		proxy := testserver.NewProxy(t, server.Addr)
		proxy.Blackhole()
		defer proxy.Cut()
		guard := compat.ZooKeeperMachines(connectZooKeeper(t, proxy.Addr), "", slog.Default())
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if ok, err := guard.Admit(ctx, 1000); ok || err == nil {
			t.Errorf("Admit = %v, %v", ok, err)
		}
	})
}
