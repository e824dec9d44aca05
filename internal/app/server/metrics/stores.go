package metrics

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/store"
)

var storeErrors = counter("store_errors_total", "Calls to the store that failed; a conflict or a missing record is an answer.", "operation")

const (
	opGet = iota
	opList
	opPut
	opClock
	operations
)

var operationNames = [operations]string{"get", "list", "put", "clock"}

type callCounts struct {
	duration prometheus.Histogram
	errors   atomic.Uint64
}

// Watch makes the set time the calls to its stores.
func (m *Metrics) Watch(set *stores.Set) {
	set.Main.Store, set.KeyStore.Store = m.watchStore(set.Main.Store), m.watchStore(set.KeyStore.Store)
	if set.KeyTable != nil {
		set.KeyTable = timedTable{set.KeyTable, m}
	}
}

// watchStore has a clock only if st has: leases behave differently without one.
func (m *Metrics) watchStore(st store.Store) store.Store {
	if st == nil {
		return nil
	}
	if shared, ok := clock.Shared(st); ok {
		return timedClockStore{timedStore{st, m}, shared}
	}
	return timedStore{st, m}
}

// observeCall is deferred at the start of a call, and so takes the error by reference.
func (m *Metrics) observeCall(operation int, start time.Time, err *error) {
	m.calls[operation].duration.Observe(time.Since(start).Seconds())
	if isFailure(*err) {
		m.calls[operation].errors.Add(1)
	}
}

func isFailure(err error) bool {
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrConflict) || errors.Is(err, context.Canceled) {
		return false
	}
	class := service.Classify(err)
	return class == service.Unavailable || class == service.Internal
}

func (m *Metrics) collectCalls(out chan<- prometheus.Metric) {
	for operation, name := range operationNames {
		out <- m.calls[operation].duration
		storeErrors.send(out, float64(m.calls[operation].errors.Load()), name)
	}
}

type timedStore struct {
	store   store.Store
	metrics *Metrics
}

func (s timedStore) Get(ctx context.Context, name string) (_ store.Record, err error) {
	defer s.metrics.observeCall(opGet, time.Now(), &err)
	return s.store.Get(ctx, name)
}

func (s timedStore) List(ctx context.Context, prefix string) (_ []store.Record, err error) {
	defer s.metrics.observeCall(opList, time.Now(), &err)
	return s.store.List(ctx, prefix)
}

func (s timedStore) Page(ctx context.Context, q store.Query) (_ []store.Record, _ string, err error) {
	defer s.metrics.observeCall(opList, time.Now(), &err)
	return store.Page(ctx, s.store, q)
}

// CheckRoom is not timed: most stores have no limit, and are not called.
func (s timedStore) CheckRoom(ctx context.Context) error { return capacity.Check(ctx, s.store) }

func (s timedStore) Put(ctx context.Context, rec store.Record) (_ int64, err error) {
	defer s.metrics.observeCall(opPut, time.Now(), &err)
	return s.store.Put(ctx, rec)
}

type timedClockStore struct {
	timedStore
	clock store.Clock
}

func (s timedClockStore) Now(ctx context.Context) (_ time.Time, err error) {
	defer s.metrics.observeCall(opClock, time.Now(), &err)
	return s.clock.Now(ctx)
}

// UsesHostClock can turn true, when a mirror drops the store that has the clock.
func (s timedClockStore) UsesHostClock() bool { return clock.IsHosts(s.store) }

// A timedTable times the calls that a server makes by itself to another system's table.
type timedTable struct {
	ledger.Ledger
	metrics *Metrics
}

func (t timedTable) Get(ctx context.Context, key string) (_ ledger.Entry, err error) {
	defer t.metrics.observeCall(opGet, time.Now(), &err)
	return t.Ledger.Get(ctx, key)
}

func (t timedTable) List(ctx context.Context) (_ []ledger.Entry, err error) {
	defer t.metrics.observeCall(opList, time.Now(), &err)
	return t.Ledger.List(ctx)
}

func (t timedTable) Check(ctx context.Context, req ledger.Request) (_ ledger.Grant, err error) {
	defer t.metrics.observeCall(opGet, time.Now(), &err)
	return t.Ledger.Check(ctx, req)
}

func (t timedTable) Reserve(ctx context.Context, req ledger.Request) (_ ledger.Grant, err error) {
	defer t.metrics.observeCall(opPut, time.Now(), &err)
	return t.Ledger.Reserve(ctx, req)
}
