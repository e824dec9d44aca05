package service

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/config"
	"github.com/firn/firn/store"
)

func TestAClaimOutlastsABusyStoreButNotADeadOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))) // past the layout's epoch
		st := new(hangingStore)
		claim := func(ctx context.Context) error {
			generator, err := Stores{Workers: st}.Lease(ctx, &config.Config{Namespace: "test"}, slog.New(slog.DiscardHandler))
			if err != nil {
				return err
			}
			return generator.Close()
		}
		st.hung.Store(true)
		start := time.Now()
		if err := claim(t.Context()); !errors.Is(err, firn.ErrUnavailable) || time.Since(start) > maxPersistence+MaxWait {
			t.Errorf("got %v after %v", err, time.Since(start))
		}

		interrupted, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if err := claim(interrupted); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v when interrupted", err)
		}

		time.AfterFunc(maxPersistence/2, func() { st.hung.Store(false) })
		if err := claim(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestOnlyWhatIsUnavailableIsRepeated(t *testing.T) {
	tries := 0
	_, err := Persist(t.Context(), func() (int, error) { tries++; return 0, store.ErrConflict })
	if !errors.Is(err, store.ErrConflict) || tries != 1 {
		t.Errorf("got %v after %d tries", err, tries)
	}
}
