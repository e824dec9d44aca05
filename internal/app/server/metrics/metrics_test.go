package metrics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

func requireLines(t *testing.T, collect prometheus.CollectorFunc, lines ...string) {
	t.Helper()
	for _, line := range lines {
		text, err := testutil.CollectAndFormat(collect, expfmt.TypeTextPlain, histogramFamily(line[:strings.IndexAny(line, "{ ")]))
		if err != nil || !strings.Contains(string(text), "\n"+line+"\n") {
			t.Errorf("want %s in (error %v):\n%.2000s", line, err, text)
		}
	}
}

func histogramFamily(series string) string {
	return strings.NewReplacer("_bucket", "", "_sum", "", "_count", "").Replace(series)
}

func TestRequestsAreCountedWithoutAllocating(t *testing.T) {
	m := New()
	m.Observe(service.GRPC, time.Millisecond, service.OK)
	m.Observe(service.GRPC, time.Minute, service.Unavailable)
	requireLines(t, m.collectRequests,
		`firn_request_duration_seconds_bucket{protocol="grpc",le="0.00025"} 0`,
		`firn_request_duration_seconds_bucket{protocol="grpc",le="0.001"} 1`,
		`firn_request_duration_seconds_bucket{protocol="grpc",le="5"} 1`,
		`firn_request_duration_seconds_count{protocol="grpc"} 2`,
		`firn_request_duration_seconds_sum{protocol="grpc"} 60.001`,
		`firn_request_errors_total{code="unavailable",protocol="grpc"} 1`,
		`firn_request_errors_total{code="unavailable",protocol="http"} 0`)
	if n := testing.AllocsPerRun(100, func() { m.Observe(service.HTTP, time.Second, service.Invalid) }); n != 0 {
		t.Errorf("a request allocates %v times", n)
	}
}

func TestKeySeriesAreCapped(t *testing.T) {
	keys := make([]segment.Stats, 10_000)
	for i := range keys {
		keys[i] = segment.Stats{Name: fmt.Sprint("key-", i), Issued: uint64(i), Remaining: 5, Starved: 1, Halted: i == 3}
	}
	summary := segment.Summary{Issued: 49_995_000, Starved: 10_000, Keys: keys}
	collect := prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collectKeys(out, summary) })
	if n := testutil.CollectAndCount(collect); n != 4+4*maxLabelledKeys {
		t.Errorf("got %d series", n)
	}
	requireLines(t, collect, `firn_key_halted{key="key-3"} 1`, `firn_key_remaining_ids{key="key-9999"} 5`,
		`firn_keys_starved_total 10000`, `firn_keys_halted 1`, `firn_ids_issued_total{kind="segment"} 4.9995e+07`)
}

func TestWorkersAreCountedInTheServersRange(t *testing.T) {
	region := int64(1)
	registry := lease.Registry{Layout: snowflake.DefaultLayout(), Workers: []lease.Worker{
		{Number: 31, State: lease.Held}, {Number: 32, State: lease.Held}, {Number: 33, State: lease.CoolingDown},
		{Number: 34, State: lease.Free}, {Number: 35, State: lease.Free, Pinned: true}, {Number: 41, State: lease.Aside},
	}}
	got := countWorkers(registry, &config.Config{Region: &region, Workers: &config.WorkerRange{Lo: 0, Hi: 40}}, nil)
	want := map[lease.State]int64{lease.Held: 1, lease.CoolingDown: 1, lease.Free: 6, pinnedState: 1, lease.Aside: 0}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWorkersAreCountedInTheSpacesRange(t *testing.T) {
	registry := lease.Registry{Layout: snowflake.DefaultLayout(), Workers: []lease.Worker{{Number: 7, State: lease.Aside}, {Number: 8, State: lease.Held}}}
	got := countWorkers(registry, &config.Config{}, &config.WorkerRange{Lo: 8, Hi: 11})
	want := map[lease.State]int64{lease.Held: 1, lease.CoolingDown: 0, lease.Free: 3, pinnedState: 0, lease.Aside: 0}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type brokenClock struct{ store.Store }

func (brokenClock) Now(context.Context) (time.Time, error) { return time.Time{}, errors.New("away") }

type brokenTable struct{ ledger.Ledger }

func (brokenTable) Reserve(context.Context, ledger.Request) (ledger.Grant, error) {
	return ledger.Grant{}, errors.New("away")
}

func TestWatchedStores(t *testing.T) {
	m := New()
	ctx, plain := t.Context(), struct{ store.Store }{new(store.Memory)}
	set := &stores.Set{Main: stores.Home{Store: brokenClock{plain}}, KeyStore: stores.Home{Store: plain}, KeyTable: brokenTable{}}
	m.Watch(set)
	if _, hasClock := set.KeyStore.Store.(store.Clock); hasClock {
		t.Error("a store gained a clock")
	}
	if _, err := set.Main.Store.(store.Clock).Now(ctx); err == nil {
		t.Error("the clock's error was lost")
	}
	if _, err := set.KeyStore.Store.Get(ctx, "absent"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Get: %v", err)
	}
	if _, err := set.KeyStore.Store.Put(ctx, store.Record{Name: "absent", Version: 5}); !errors.Is(err, store.ErrConflict) {
		t.Errorf("Put: %v", err)
	}
	if _, err := set.KeyTable.Reserve(ctx, ledger.Request{}); err == nil {
		t.Error("the table's error was lost")
	}
	requireLines(t, m.collectCalls, `firn_store_errors_total{operation="clock"} 1`, `firn_store_errors_total{operation="get"} 0`,
		`firn_store_errors_total{operation="put"} 1`, `firn_store_duration_seconds_count{operation="put"} 2`)
}

func BenchmarkObserve(b *testing.B) {
	m := New()
	for b.Loop() {
		m.Observe(service.HTTP, time.Microsecond, service.OK)
	}
}
