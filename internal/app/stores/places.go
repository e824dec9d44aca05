package stores

import (
	"context"
	"errors"
	"log/slog"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

// A Role is what a server uses a [Place] for. It is the name of the setting.
type Role string

// The roles.
const (
	MainStore   Role = "store"
	MirrorStore Role = "mirror"
	KeyStore    Role = "segment-store"
	KeyTable    Role = "segment-table"
	OldMachines Role = "old-machines"
)

// A Place is a store or a database that a server would open.
type Place struct {
	Role Role
	Name string // without credentials

	// Optional marks a store that the server only asks where the keys are, and starts without.
	Optional bool

	// LeftAbsent marks a store that the server does not set up if it is absent.
	LeftAbsent bool

	from  source
	table *storeurl.Table // nil unless it is another system's SQL database
}

// Places returns what [Set.OpenAll] would open, in the order of the roles. It opens nothing.
func (s *Set) Places() (places []Place, _ error) {
	cfg := s.Config
	keysApart := cfg.Issues(config.Segment) && s.keysAreApart()
	onlyAsked := keysApart && !cfg.Issues(config.Snowflake)
	if !onlyAsked || cfg.Store != "" {
		sources, err := s.mainSources()
		if err != nil {
			return nil, err
		}
		for _, from := range sources {
			places = append(places, Place{
				Role: Role(from.setting), Name: storeurl.Name(from.url), from: from,
				Optional: onlyAsked && (cfg.Space == "" || cfg.SegmentTable == ""), LeftAbsent: onlyAsked && s.tableIsInMain(),
			})
		}
	}
	switch {
	case keysApart && cfg.SegmentTable != "":
		from, err := s.tableSource()
		if err != nil {
			return nil, err
		}
		table, err := compat.KeyTable(cfg.SegmentTable)
		if err != nil {
			return nil, cfg.Blame(err, "segment-table")
		}
		places = append(places, Place{Role: KeyTable, Name: describeTable(cfg.SegmentTable, storeurl.Name(from.url)), from: from, table: &table})
	case keysApart:
		places = append(places, Place{Role: KeyStore, Name: storeurl.Name(cfg.SegmentStore), from: source{"segment-store", cfg.SegmentStore}})
	}
	if cfg.Issues(config.Snowflake) && cfg.OldMachines != "" {
		place := Place{Role: OldMachines, Name: storeurl.Name(cfg.OldMachines), from: source{"old-machines", cfg.OldMachines}}
		if !zooKeeperURL.MatchString(cfg.OldMachines) {
			place.table = &compat.MachineTable
		}
		places = append(places, place)
	}
	return places, nil
}

// Visit opens a place so that nothing changes in it. Its caller closes it.
func (s *Set) Visit(ctx context.Context, place Place, logger *slog.Logger) (visit *storeurl.Visit, err error) {
	if place.table != nil {
		visit, err = storeurl.VisitTable(ctx, place.from.url, *place.table, logger)
	} else {
		visit, err = storeurl.VisitStore(ctx, place.from.url, logger)
	}
	if errors.Is(err, firn.ErrInvalid) {
		err = s.Config.Blame(err, place.from.setting)
	}
	return visit, err
}

// IsDown tells a server that does not answer from one that refuses a password or a setting.
func IsDown(err error) bool { return isDown(err) }

// Vacancy returns what [Set.Lease] would find in st. It writes nothing.
func (s *Set) Vacancy(ctx context.Context, st store.Store) (vacancy leaseopt.Vacancy, _ error) {
	_, err := lease.List(ctx, st, append(s.leaseOptions(), leaseopt.VacancyTo(&vacancy))...)
	if errors.Is(err, firn.ErrInvalid) {
		err = s.Config.Blame(err, "layout", "region", "worker", "workers", "width")
	}
	return vacancy, err
}

// OtherKeyPlace returns where the last server kept the keys, unless that is the place of
// the keys. It takes the space's record in the main store, and in that place if it is a store.
func OtherKeyPlace(place Place, main, keys space.Space) string {
	here, noted := keyPlaceID(place.Role == KeyTable, place.Name, main, keys), notedKeyPlace(main)
	if noted.id == "" || noted.id == here {
		return ""
	}
	return noted.name
}
