package stores

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/store"
)

// A Home is where a space has its records: one store, or the two of a mirror.
type Home struct {
	Store  store.Store // nil unless it is open
	Name   string      // without credentials
	Absent bool        // it has not been set up, and an empty store stands in

	mirror *mirroring.Repairer // nil for one store
}

func (h Home) records() records.Store { return records.Store{Store: h.Store, Name: h.Name} }

// mustExist is for a command that has nothing to do in a new store.
func (h Home) mustExist() error {
	if h.Absent {
		return fmt.Errorf("store %s does not exist; check its URL", h.Name)
	}
	return nil
}

// openHome sets up a store that is absent only if the intent allows, and only once it
// is known that --space will not refuse it. It does set up the wiped half of a mirror.
func (s *Set) openHome(ctx context.Context, intent Intent, sources []source) (Home, error) {
	if intent == Create && s.Config.Space != "" {
		// A store that is opened for looking would not outlive a wipe, so these connections are not kept.
		probe := &Set{Config: s.Config, Logger: slog.New(slog.DiscardHandler), holdsWorkers: s.holdsWorkers}
		defer probe.Close()
		if _, err := probe.openHome(ctx, Look, sources); err != nil {
			return Home{}, err
		}
	}
	home, err := s.connect(ctx, sources, intent != Create)
	if err == nil && s.Config.Space != "" {
		keysOnly := sources[0].setting == "segment-store"
		if err = s.checkSpace(ctx, home, keysOnly || !s.holdsWorkers); keysOnly && isRefusal(err) {
			err = fmt.Errorf("%w; if it is meant for this space's keys, run `firn store init` once with --store and --segment-store", err)
		}
	}
	if err != nil || intent != Change || home.Absent {
		return home, err
	}
	return s.connect(ctx, sources, false)
}

func (s *Set) connect(ctx context.Context, sources []source, mustExist bool) (Home, error) {
	var (
		halves           []records.Store
		absent, volatile int
	)
	for _, from := range sources {
		conn, err := s.openStore(ctx, from, storeurl.Options{MustExist: mustExist, Mirrored: len(sources) > 1})
		switch {
		case errors.Is(err, storeurl.ErrAbsent):
			halves = append(halves, records.Store{Store: new(store.Memory), Name: storeurl.Name(from.url)})
			absent++
			continue
		case err != nil:
			return Home{}, err
		case conn.Volatile:
			volatile++
		}
		halves = append(halves, records.Store{Store: conn.Store, Name: conn.String()})
	}
	if len(halves) == 1 {
		return Home{Store: halves[0].Store, Name: halves[0].Name, Absent: absent == 1}, nil
	}
	if volatile == len(halves) {
		return Home{}, s.Config.Refuse("mirror", "both stores are a Redis that can lose writes in a crash, so one power cut could wipe both; "+
			"give one of them `appendonly yes` and `appendfsync always`")
	}
	mirror := mirroring.NewRepairer(halves[0], halves[1], s.Logger)
	return Home{Store: mirror.Store.Store, Name: mirror.Name, Absent: absent == len(halves), mirror: mirror}, nil
}

// isRefusal tells a store that is the wrong one from a store that does not answer.
func isRefusal(err error) bool {
	return errors.Is(err, firn.ErrMismatch) || errors.Is(err, firn.ErrInvalid)
}
