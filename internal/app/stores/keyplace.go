package stores

import (
	"context"
	"fmt"
	"strings"

	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

// A keyPlace is where a process keeps the segment keys. Each server notes its own
// in the space's record, since two places would make two counters of one name.
type keyPlace struct {
	id   string // the same however a store's URL is written
	name string // for people
}

// inMain is the id of the store that has the space's record. It is stored, so it never changes.
const inMain = "store"

func notedKeyPlace(main space.Space) keyPlace {
	return keyPlace{main.Attrs[stored.KeysID], main.Attrs[stored.KeysPlace]}
}

// keyPlace takes the space's record in Main, and in the store of the keys.
func (s *Set) keyPlace(main, keys space.Space) keyPlace {
	return keyPlace{keyPlaceID(s.KeyTable != nil, s.KeysName(), main, keys), fmt.Sprintf("%.400s", s.KeysName())}
}

func keyPlaceID(isTable bool, name string, main, keys space.Space) string {
	switch {
	case isTable:
		return strings.ToLower(fmt.Sprintf("%.400s", name))
	case keys.Name() == main.Name():
		return inMain
	}
	return keys.Name()
}

// compareKeyPlace warns if the place that was noted last, which it returns, is not this process's.
func (s *Set) compareKeyPlace(main, keys space.Space) keyPlace {
	here, noted := s.keyPlace(main, keys), notedKeyPlace(main)
	if noted.id != "" && noted.id != here.id {
		s.Logger.Warn("processes of this space keep their keys in two places, where keys of one name repeat each other's IDs; "+
			"give all the same --segment-store and --segment-table", "here", here.name, "elsewhere", noted.name)
	}
	return noted
}

func (s *Set) warnOfOtherKeyPlace(ctx context.Context) {
	if s.Main.Store == nil {
		return
	}
	main, err := space.Read(ctx, s.Main.Store, s.Config.Namespace)
	keys := main
	if err == nil && s.KeyStore.Store != nil {
		keys, err = space.Read(ctx, s.KeyStore.Store, s.Config.Namespace)
	}
	if err == nil { // or else the store's first real use reports it
		s.compareKeyPlace(main, keys)
	}
}
