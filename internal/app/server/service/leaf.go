package service

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/snowflake"
)

// maxLeafKeys bounds the choices that are remembered, since callers can invent endings without end.
const maxLeafKeys = 10_000

// leafKeys remembers the choices of [Service.LeafKey], so that they cost no call to the database and outlast its outage.
type leafKeys struct {
	mu     sync.RWMutex
	chosen map[string]leafChoice // by the key as asked for
}

type leafChoice struct{ leafReads, key []byte }

// LeafKey chooses the row of leaf_alloc for a caller of Leaf's route. Stock Leaf
// reads "order.item" as "order", and a Leaf on a newer Spring does not. So the
// row that exists is the one that has served this caller. Where both exist, the
// wrong one would repeat the caller's IDs.
func (s *Service) LeafKey(asked, leafReads []byte) ([]byte, error) {
	if bytes.Equal(asked, leafReads) || s.keys == nil || !strings.EqualFold(s.cfg.SegmentTable, config.LeafTable) {
		return asked, nil
	}
	known := &s.leafKeys
	known.mu.RLock()
	choice, found := known.chosen[string(asked)]
	known.mu.RUnlock()
	if found && bytes.Equal(choice.leafReads, leafReads) {
		return choice.key, nil
	}

	key, err := s.chooseLeafKey(string(asked), string(leafReads))
	if err != nil {
		return nil, err
	}
	choice = leafChoice{bytes.Clone(leafReads), []byte(key)}
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.chosen == nil || len(known.chosen) == maxLeafKeys {
		known.chosen = make(map[string]leafChoice)
	}
	known.chosen[string(asked)] = choice
	return choice.key, nil
}

func (s *Service) chooseLeafKey(asked, leafReads string) (string, error) {
	ctx := s.Deadline()
	exact, exactErr := s.keys.Key(ctx, asked)
	if exactErr != nil && !errors.Is(exactErr, firn.ErrUnknownKey) {
		return "", exactErr
	}
	leafs, leafErr := s.keys.Key(ctx, leafReads)
	switch {
	case errors.Is(leafErr, firn.ErrUnknownKey) || errors.Is(leafErr, firn.ErrInvalid):
		return asked, exactErr
	case leafErr != nil || exactErr != nil || exact == leafs:
		return leafReads, leafErr
	}
	doubt := fmt.Sprintf("%s has both %q and %q, and stock Leaf answers this path from the second: "+
		"ask for the one whose IDs this caller has had, with a slash at the end, or delete the row that is unused", config.LeafTable, asked, leafReads)
	if s.cfg.FromLeafFile {
		return "", fmt.Errorf("%w: %s", firn.ErrInvalid, doubt)
	}
	s.stores.Logger.Warn(doubt, "serving", asked) // an error would stop callers that Firn already serves
	return asked, nil
}

// LeafLayout returns the layout in which Leaf's route decodes: the service's, or Leaf's if it has none.
func (s *Service) LeafLayout() snowflake.Layout {
	if s.generator == nil && s.cfg.Layout == nil {
		return config.LeafLayout()
	}
	return s.Layout()
}
