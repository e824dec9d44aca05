package compat

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

// freezingRegistry has each worker safe for as many minutes as its number.
type freezingRegistry struct {
	registry
	frozen bool
}

func (r *freezingRegistry) safeFor(ctx context.Context, worker int64) (time.Duration, error) {
	if r.frozen {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	return time.Duration(worker) * time.Minute, nil
}

func TestGuardOutlastsItsRegistryForAsLongAsIsSafe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := new(freezingRegistry)
		g := newGuard(r, slog.New(slog.DiscardHandler))
		check := func(worker int64, wantOK, wantErr bool, wantWait time.Duration) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			began := time.Now()
			if ok, err := g.Admit(ctx, worker); ok != wantOK || (err != nil) != wantErr || time.Since(began) != wantWait {
				t.Errorf("worker %d: %t, %v after %s", worker, ok, err, time.Since(began))
			}
		}
		check(0, false, false, 0)
		check(1, true, false, 0)
		check(9, true, false, 0)
		r.frozen = true
		check(1, true, false, recheckTimeout)
		check(9, true, false, 0)
		check(5, false, true, 3*time.Second) // never admitted
		time.Sleep(time.Minute)
		check(1, false, true, 3*time.Second)
		check(9, true, false, recheckTimeout)
	})
}
