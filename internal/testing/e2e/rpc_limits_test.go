package e2e

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn"
)

func TestRPCConnectionLimit(t *testing.T) {
	t.Parallel()
	s := newMachine(t).Serve("--resp", "127.0.0.1:0", "--max-connections", "1")
	ctx := t.Context()
	dialBoth := func() (overGRPC, overRESP func() error, hangUp func()) {
		g, r := dialClient(t, []string{s.GRPC}), dialRedis(t, &redis.Options{Addr: s.RESP, MaxRetries: -1})
		return func() error { _, err := g.NextID(ctx); return err },
			func() error { return r.Do(ctx, "SNOWFLAKE").Err() },
			func() { g.Close(); r.Close() }
	}
	firstGRPC, firstRESP, hangUp := dialBoth()
	lateGRPC, lateRESP, _ := dialBoth()
	for range 2 {
		if err := errors.Join(firstGRPC(), firstRESP()); err != nil {
			t.Fatal(err)
		}
		if err := lateGRPC(); !errors.Is(err, firn.ErrUnavailable) {
			t.Fatalf("gRPC past the limit: %v", err)
		}
		if lateRESP() == nil {
			t.Fatal("the Redis protocol served a connection past the limit")
		}
	}
	requireContains(t, s.Log(), "--max-connections")
	hangUp()
	eventually(t, "the late clients get in", func() bool { return lateGRPC() == nil && lateRESP() == nil })
}

func TestRPCFloodOfUnknownKeys(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Must("keys", "create", "order")
	m.Must("keys", "create", "invoice")
	s := m.Serve("--resp", "127.0.0.1:0")
	ctx := t.Context()
	g, r := dialClient(t, []string{s.GRPC}), dialRedis(t, &redis.Options{Addr: s.RESP, MaxRetries: -1})

	const flood = 2000
	pipe := r.Pipeline()
	for i := range flood {
		pipe.Incr(ctx, fmt.Sprint("resp-", i))
	}
	pipe.Incr(ctx, "order")
	replies, _ := pipe.Exec(ctx) // each reply has its own error
	for _, reply := range replies[:flood] {
		if !redis.HasErrorPrefix(reply.Err(), "NOKEY") && !redis.HasErrorPrefix(reply.Err(), "TRYAGAIN") {
			t.Fatalf("got %v", reply)
		}
	}
	if err := replies[flood].Err(); err != nil {
		t.Errorf("a real key at the end of the flood: %v", err)
	}

	var callers sync.WaitGroup
	for i := range 300 {
		callers.Go(func() {
			if _, err := g.Key(fmt.Sprint("grpc-", i)).NextID(ctx); !errors.Is(err, firn.ErrUnknownKey) && !errors.Is(err, firn.ErrUnavailable) {
				t.Errorf("got %v", err)
			}
		})
	}
	if _, err := g.Key("invoice").NextID(ctx); err != nil {
		t.Errorf("a real key during the flood: %v", err)
	}
	callers.Wait()
}
