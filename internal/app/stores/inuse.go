package stores

import (
	"context"
	"errors"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/presence"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/names"
)

// SignPlaces returns the stores in which servers of this space may have left signs of life,
// this server's own first. Another system's table is none of them.
func (s *Set) SignPlaces() (places []presence.Place) {
	m := s.ownMembers()
	if m.main != nil && !s.Main.Absent {
		places = append(places, presence.Place{Store: s.Main.records(), Member: m.main})
	}
	if m.keys != m.main {
		places = append(places, presence.Place{Store: s.KeyStore.records(), Member: m.keys})
	}
	return places
}

// A StoreInUse is one store or table that a server depends on.
type StoreInUse struct {
	Setting string // the one that names it
	Name    string // without credentials
	HasKeys bool
	Ping    func(context.Context) error // reads one record
}

// InUse lists the stores, with each of a mirror's by itself. It does not call them.
func (s *Set) InUse() (all []StoreInUse) {
	add := func(setting string, st records.Store, hasKeys bool) {
		all = append(all, StoreInUse{setting, st.Name, hasKeys, func(ctx context.Context) error {
			_, err := st.Read(ctx, names.Space(s.Config.Namespace))
			return err
		}})
	}
	switch {
	case s.Health().Mirror != nil:
		add("store", s.Main.mirror.Halves[0], !s.keysAreApart())
		add("mirror", s.Main.mirror.Halves[1], !s.keysAreApart())
	case s.Main.Store != nil && !s.Main.Absent:
		add("store", s.Main.records(), !s.keysAreApart())
	}
	if s.KeyStore.Store != nil {
		add("segment-store", s.KeyStore.records(), true)
	}
	if s.KeyTable != nil {
		all = append(all, StoreInUse{"segment-table", s.tableName, true, s.pingTable})
	}
	return all
}

func (s *Set) pingTable(ctx context.Context) error {
	if _, err := s.KeyTable.Get(ctx, "any"); !errors.Is(err, firn.ErrUnknownKey) {
		return err
	}
	return nil
}
