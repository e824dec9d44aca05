package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/store"
)

const reopenEvery = time.Second

// isDown tells a server that does not answer from one that refuses a password or a setting, which no wait will mend.
func isDown(err error) bool {
	if err == nil {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		slices.ContainsFunc(startingUp, func(text string) bool { return strings.Contains(err.Error(), text) })
}

// startingUp is what PostgreSQL, MySQL's driver and Redis say of a server that is not ready.
var startingUp = []string{"SQLSTATE 57P03", "invalid connection", "LOADING"}

// lateKeys is the place of the keys in a Set of its own, which is opened in the background.
type lateKeys struct {
	state atomic.Pointer[lateState]
}

type lateState struct {
	set *Set
	err error // why set is not open yet
}

// openKeysLater puts stand-ins in place, which fail until the keys' store or table answers.
func (s *Set) openKeysLater(cause error) {
	s.Logger.Error("cannot open the place of the segment keys; issuing only snowflake IDs until it answers", "cause", cause)
	late := new(lateKeys)
	late.state.Store(&lateState{err: cause})
	name := storeurl.Name(cmp.Or(s.Config.SegmentStore, s.Config.Store))
	if s.Config.SegmentTable != "" {
		s.KeyTable, s.tableName = lateTable{late}, describeTable(s.Config.SegmentTable, name)
	} else {
		s.KeyStore = Home{Store: lateStore{late}, Name: name}
	}

	ctx, cancel := context.WithCancel(context.Background())
	opener, done := &Set{Config: s.Config, Logger: s.Logger, Main: s.Main, holdsWorkers: true}, make(chan struct{})
	go func() {
		defer close(done)
		for err := cause; err != nil && wait.For(ctx, reopenEvery) == nil; {
			err = opener.OpenKeys(ctx, Create)
			late.state.Store(&lateState{opener, err})
		}
	}()
	s.stopOpening = func() {
		cancel()
		<-done
		opener.Close()
	}
}

// ifOpen runs a call on the opened Set.
func ifOpen[T any](late *lateKeys, call func(*Set) (T, error)) (none T, _ error) {
	state := late.state.Load()
	if state.err != nil {
		return none, fmt.Errorf("%w: not opened yet: %s", firn.ErrUnavailable, state.err.Error()) // whatever its kind, it is tried again
	}
	return call(state.set)
}

type lateStore struct{ *lateKeys }

func (l lateStore) Get(ctx context.Context, name string) (store.Record, error) {
	return ifOpen(l.lateKeys, func(s *Set) (store.Record, error) { return s.KeyStore.Store.Get(ctx, name) })
}

func (l lateStore) List(ctx context.Context, prefix string) ([]store.Record, error) {
	return ifOpen(l.lateKeys, func(s *Set) ([]store.Record, error) { return s.KeyStore.Store.List(ctx, prefix) })
}

func (l lateStore) Page(ctx context.Context, q store.Query) (page []store.Record, next string, err error) {
	page, err = ifOpen(l.lateKeys, func(s *Set) (page []store.Record, err error) {
		page, next, err = store.Page(ctx, s.KeyStore.Store, q)
		return page, err
	})
	return page, next, err
}

func (l lateStore) CheckRoom(ctx context.Context) error {
	_, err := ifOpen(l.lateKeys, func(s *Set) (any, error) { return nil, capacity.Check(ctx, s.KeyStore.Store) })
	return err
}

// Now is there in any case: whether the store has a clock shows only once it is open.
func (l lateStore) Now(ctx context.Context) (time.Time, error) {
	return ifOpen(l.lateKeys, func(s *Set) (time.Time, error) { return clock.Read(ctx, s.KeyStore.Store) })
}

func (l lateStore) Put(ctx context.Context, rec store.Record) (int64, error) {
	return ifOpen(l.lateKeys, func(s *Set) (int64, error) { return s.KeyStore.Store.Put(ctx, rec) })
}

type lateTable struct{ *lateKeys }

func (l lateTable) Get(ctx context.Context, key string) (ledger.Entry, error) {
	return ifOpen(l.lateKeys, func(s *Set) (ledger.Entry, error) { return s.KeyTable.Get(ctx, key) })
}

func (l lateTable) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	return ifOpen(l.lateKeys, func(s *Set) (ledger.Grant, error) { return s.KeyTable.Reserve(ctx, req) })
}

func (l lateTable) Check(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	return ifOpen(l.lateKeys, func(s *Set) (ledger.Grant, error) { return s.KeyTable.Check(ctx, req) })
}

func (l lateTable) Create(ctx context.Context, key string, start, step int64) error {
	_, err := ifOpen(l.lateKeys, func(s *Set) (any, error) { return nil, s.KeyTable.Create(ctx, key, start, step) })
	return err
}

func (l lateTable) Advance(ctx context.Context, key string, to int64) error {
	_, err := ifOpen(l.lateKeys, func(s *Set) (any, error) { return nil, s.KeyTable.Advance(ctx, key, to) })
	return err
}

func (l lateTable) Recover(ctx context.Context, key string, by int64) (int64, error) {
	return ifOpen(l.lateKeys, func(s *Set) (int64, error) { return s.KeyTable.Recover(ctx, key, by) })
}

func (l lateTable) List(ctx context.Context) ([]ledger.Entry, error) {
	return ifOpen(l.lateKeys, func(s *Set) ([]ledger.Entry, error) { return s.KeyTable.List(ctx) })
}
