package service

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

var order = []byte("order")

func open(t *testing.T, only config.Kind, st store.Store, observe Observer) *Service {
	t.Helper()
	s, err := Open(t.Context(), Options{
		Stores:  &stores.Set{Config: &config.Config{Namespace: "test", Only: only}, Logger: slog.New(slog.DiscardHandler), Main: stores.Home{Store: st}},
		Address: "ids.example:7442",
		Observe: observe,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	if only != config.Snowflake {
		if err := s.DefineKey("order", segment.Spec{Start: 1, Step: 1_000_000}); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func nextRange(s *Service, n int) (firn.ID, error) {
	key, err := s.Key(order)
	if err != nil {
		return 0, err
	}
	return key.NextRange(n)
}

func TestIssuing(t *testing.T) {
	s := open(t, "", new(store.Memory), nil)
	key := slices.Clone(order)
	first, err1 := s.NextSegment(key)
	copy(key, "xxxxx") // adapters reuse their buffers
	more, err2 := s.AppendSegment(nil, order, 2)
	run, err3 := nextRange(s, 2*MaxCount)
	next, err4 := s.NextSegment(order)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		t.Fatal(err)
	}
	if first != 1 || !slices.Equal(more, []firn.ID{2, 3}) || run != 4 || next != 4+2*MaxCount {
		t.Errorf("got %d, %d, %d, %d", first, more, run, next)
	}
	if stats := s.KeySummary().Keys; len(stats) != 1 || stats[0].Name != "order" {
		t.Errorf("got %+v", stats)
	}
}

func TestCountLimits(t *testing.T) {
	s := open(t, "", new(store.Memory), nil)
	for _, n := range []int{0, -1, MaxRange + 1} {
		_, err1 := s.AppendSnowflakes(nil, min(n, MaxCount+1))
		_, err2 := s.AppendSegment(nil, order, min(n, MaxCount+1))
		_, err3 := nextRange(s, n)
		if Classify(err1) != Invalid || Classify(err2) != Invalid || Classify(err3) != Invalid {
			t.Errorf("count %d: %v; %v; %v", n, err1, err2, err3)
		}
	}
}

func TestAKindThatIsOff(t *testing.T) {
	keys, flakes := open(t, config.Segment, new(store.Memory), nil), open(t, config.Snowflake, new(store.Memory), nil)
	errorOf := func(_ any, err error) error { return err }
	for i, err := range []error{
		errorOf(keys.NextSnowflake()), errorOf(keys.AppendSnowflakes(nil, 1)), errorOf(keys.Workers()),
		errorOf(flakes.NextSegment(order)), errorOf(flakes.AppendSegment(nil, order, 1)), errorOf(nextRange(flakes, 1)),
		errorOf(flakes.Keys()), flakes.DefineKey("a", segment.Spec{Start: 1, Step: 1}), flakes.AdvanceKey("a", 2),
	} {
		if Classify(err) != Off {
			t.Errorf("call %d: %v", i, err)
		}
	}
	if err := errors.Join(keys.Ready(), flakes.Ready()); err != nil {
		t.Error(err)
	}
}

func TestDrainThenClose(t *testing.T) {
	s := open(t, "", new(store.Memory), nil)
	if registry, err := s.Workers(); err != nil || registry.Workers[0].Address != "ids.example:7442" || registry.Workers[0].State != lease.Held {
		t.Fatalf("got %+v, %v", registry, err)
	}
	s.Drain()
	if _, err := s.NextSnowflake(); err != nil || Classify(s.Ready()) != Unavailable {
		t.Errorf("while draining, issuing gave %v and Ready %v", err, s.Ready())
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := s.NextSnowflake(); Classify(err) != Unavailable {
		t.Errorf("after Close: %v", err)
	}
	if registry, err := s.Workers(); err != nil || registry.Workers[0].State == lease.Held {
		t.Errorf("after Close: %+v, %v", registry, err)
	}
}

// A hangingStore stops answering reads once hung is set.
type hangingStore struct {
	store.Memory
	hung atomic.Bool
}

func (s *hangingStore) Get(ctx context.Context, name string) (store.Record, error) {
	if s.hung.Load() {
		<-ctx.Done()
	}
	return s.Memory.Get(ctx, name)
}

func TestEveryRequestWaitsAboutMaxWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(hangingStore)
		s := open(t, config.Segment, st, nil)
		st.hung.Store(true)
		for _, idle := range []time.Duration{deadlineShare - time.Millisecond, 0, time.Hour} {
			time.Sleep(idle)
			start := time.Now()
			_, err := s.NextSegment(order)
			if waited := time.Since(start); Classify(err) != Unavailable || waited > MaxWait || waited < MaxWait-deadlineShare {
				t.Errorf("after %v idle: waited %v for %v", idle, waited, err)
			}
		}
	})
}

func TestOneIDAllocatesNothing(t *testing.T) {
	var heard [Classes]int
	s := open(t, "", new(store.Memory), func(_ Protocol, _ time.Duration, outcome Class) { heard[outcome]++ })
	guard := access.NewGuard([]access.Token{{Name: "shop", Secret: "secret", Prefixes: []string{"or"}, Rate: 1e9, Burst: 1e9}}, nil)
	presented := []byte("Bearer secret")
	const runs = 1000
	allocations := testing.AllocsPerRun(runs, func() {
		request := s.Begin(RESP)
		_, err1 := s.NextSnowflake()
		_, err2 := s.NextSegment(order)
		caller, err3 := guard.Check(access.Bearer(presented))
		request.Caller = caller
		_, err4 := request.Admit(access.Want{Key: order, Least: 1, Most: 1})
		request.End(errors.Join(err1, err2, err3, err4))
	})
	if allocations != 0 || heard[OK] != runs+1 {
		t.Errorf("got %v allocations and the outcomes %v", allocations, heard)
	}
}
