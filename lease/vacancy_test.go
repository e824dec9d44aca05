package lease

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

func TestAVacancyForetellsAClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)))
		random, refusals := rand.New(rand.NewPCG(15, 1)), 0
		const rounds = 200
		for round := range rounds {
			st, now := new(store.Memory), time.Now().UnixMilli()
			held := map[string]string{stored.Owner: "x", stored.Renewed: strconv.FormatInt(now, 10)}
			states := []store.Record{
				{Mark: now - 1000}, {Mark: now - 1000, Attrs: held}, {Mark: now + 60_000}, {Mark: now + 60_000, Attrs: held},
				{Attrs: map[string]string{stored.Aside: stored.True}}, {Mark: now - 1000, Attrs: map[string]string{stored.Pinned: stored.True}},
			}
			for worker := range 5 {
				rec := states[random.IntN(len(states))]
				rec.Name = fmt.Sprint("default/worker/", worker)
				if _, err := st.Put(t.Context(), rec); err != nil {
					t.Fatal(err)
				}
			}
			options := []Option{WithLogger(slog.New(slog.DiscardHandler)), WithWidth(1 + random.IntN(4)), WithWorkers(0, 5)}
			if round%2 == 0 {
				options[2] = WithWorker(random.Int64N(3))
			}
			var vacancy leaseopt.Vacancy
			if _, err := List(t.Context(), st, append(options, leaseopt.VacancyTo(&vacancy))...); err != nil {
				t.Fatal(err)
			}
			g, err := New(t.Context(), st, options...)
			if err == nil {
				err = g.Close()
			} else {
				refusals++
			}
			if (err == nil) != (vacancy.Refusal == nil) || err != nil && !errors.Is(err, firn.ErrWorkerTaken) {
				t.Fatalf("round %d: the vacancy was %+v, and the claim gave %v", round, vacancy, err)
			}
		}
		if refusals < rounds/10 || refusals > rounds*9/10 {
			t.Errorf("%d of %d claims were refused, which tests too little", refusals, rounds)
		}
	})
}
