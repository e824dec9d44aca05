package metrics

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/capacity"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/store"
)

// A damaged row fails any read that meets it. So a wrapper that cut its page from a whole listing would fail.
func TestServersStoresReallyPage(t *testing.T) {
	for _, setUp := range []string{"one store", "mirror", "segment store"} {
		t.Run(setUp, func(t *testing.T) {
			ctx, logger := t.Context(), slog.New(slog.DiscardHandler)
			urls := []string{"sqlite:" + filepath.Join(t.TempDir(), "a.db"), "sqlite:" + filepath.Join(t.TempDir(), "b.db")}
			for _, url := range urls {
				conn, err := storeurl.OpenWith(ctx, url, storeurl.Options{Logger: logger})
				if err != nil {
					t.Fatal(err)
				}
				_, err = conn.DB.ExecContext(ctx, `INSERT INTO firn_marks VALUES
					('default/key/a', 1, 1, '{}'), ('default/key/b/1', 1, 1, 'damaged'), ('default/key/c', 1, 1, '{}')`)
				if err = errors.Join(err, conn.Close()); err != nil {
					t.Fatal(err)
				}
			}
			cfg := &config.Config{Store: urls[0], Namespace: "default"}
			switch setUp {
			case "mirror":
				cfg.Mirror = urls[1]
			case "segment store":
				cfg.SegmentStore = urls[1]
			}
			set, m := stores.New(cfg, logger), New()
			defer set.Close()
			if err := set.OpenAll(ctx); err != nil {
				t.Fatal(err)
			}
			m.Watch(set)

			st, q := set.KeysHome().Store, store.Query{Prefix: "default/key/", Skip: []string{"default/key/b/"}, Limit: 5}
			if page, next, err := store.Page(ctx, st, q); len(page) != 2 || next != "" || err != nil {
				t.Errorf("Page = %v, %q, %v", page, next, err)
			}
			requireLines(t, m.collectCalls, `firn_store_duration_seconds_count{operation="list"} 1`)
			if _, err := st.List(ctx, q.Prefix); err == nil {
				t.Error("a whole listing does not fail, so the page proves nothing")
			}
		})
	}
}

type fullStore struct{ brokenClock }

func (fullStore) CheckRoom(context.Context) error { return firn.ErrExhausted }

func TestWatchedMirrorKeepsItsStoresLimit(t *testing.T) {
	mirror := mirroring.NewRepairer(records.Store{Store: new(store.Memory)}, records.Store{Store: fullStore{}}, slog.New(slog.DiscardHandler))
	if err := capacity.Check(t.Context(), New().watchStore(mirror.Pair)); !errors.Is(err, firn.ErrExhausted) {
		t.Errorf("got %v", err)
	}
}

type fickleClock struct {
	brokenClock
	gone bool
}

func (c *fickleClock) UsesHostClock() bool { return c.gone }

func TestWatchedStoreLosesItsClockWithTheStore(t *testing.T) {
	st := new(fickleClock)
	watched := New().watchStore(st)
	for _, st.gone = range []bool{false, true} {
		if clock.IsHosts(watched) != st.gone {
			t.Errorf("the clock is gone: %t, and the watched store says otherwise", st.gone)
		}
	}
}
