package stores

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/store"
)

type fullPager struct{ store.Store }

func (fullPager) CheckRoom(context.Context) error { return firn.ErrExhausted }

func (fullPager) Now(context.Context) (time.Time, error) { return time.Unix(7, 0), nil }

func (fullPager) Page(context.Context, store.Query) ([]store.Record, string, error) {
	return []store.Record{{Name: "a"}}, "more", nil
}

func TestLateStoreHasTheStoresPagesLimitAndClockOnceOpen(t *testing.T) {
	ctx, st, q := t.Context(), lateStore{new(lateKeys)}, store.Query{Limit: 1}
	st.state.Store(&lateState{err: errors.New("away")})
	if _, _, err := store.Page(ctx, st, q); !errors.Is(err, firn.ErrUnavailable) || !errors.Is(capacity.Check(ctx, st), firn.ErrUnavailable) {
		t.Errorf("before it is open, Page = %v and CheckRoom = %v", err, capacity.Check(ctx, st))
	}
	shared, hasClock := clock.Shared(st) // a ledger asks once, before the store is open
	if !hasClock {
		t.Fatal("it has no clock")
	}
	if _, err := shared.Now(ctx); !errors.Is(err, firn.ErrUnavailable) {
		t.Errorf("before it is open, Now = %v", err)
	}
	st.state.Store(&lateState{set: &Set{KeyStore: Home{Store: fullPager{}}}})
	if page, next, err := store.Page(ctx, st, q); len(page) != 1 || next != "more" || err != nil {
		t.Errorf("Page = %v, %q, %v", page, next, err)
	}
	if now, err := shared.Now(ctx); now.Unix() != 7 || err != nil {
		t.Errorf("Now = %v, %v", now, err)
	}
	if err := capacity.Check(ctx, st); !errors.Is(err, firn.ErrExhausted) {
		t.Errorf("CheckRoom = %v", err)
	}
}
