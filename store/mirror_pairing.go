package store

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
)

// A pairing says which of a mirror's stores one namespace uses. `firn store
// unmirror` changes that under running processes, in two stages: it fences the
// dropped store record by record, and then notes in the kept one that it is alone.
type pairing struct {
	pair    string // the name of the pair, as last seen in the space's record
	leaving bool   // the dropped store is being fenced
	alone   bool   // the dropped store is no longer used
	dropped int
	inDoubt bool // a store has failed since the space's record was read, and may have been dropped for that
}

func (p pairing) sides() []int {
	if p.alone {
		return []int{1 - p.dropped}
	}
	return []int{0, 1}
}

// pairings holds a pairing for each namespace whose space has been read.
type pairings struct {
	mu          sync.Mutex
	byNamespace map[string]pairing
}

func (ps *pairings) of(namespace string) pairing {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.byNamespace[namespace]
}

// dropped reports whether every namespace known to have been mirrored has gone on without a store.
func (ps *pairings) dropped(side int) (dropped bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.byNamespace {
		if p.alone && p.dropped == side {
			dropped = true
		} else if p.pair != "" {
			return false
		}
	}
	return dropped
}

func (ps *pairings) change(namespace string, edit func(*pairing)) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byNamespace[namespace]
	if edit(&p); ps.byNamespace == nil {
		ps.byNamespace = map[string]pairing{}
	}
	ps.byNamespace[namespace] = p
}

func (ps *pairings) doubt(namespace string) {
	ps.change(namespace, func(p *pairing) { p.inDoubt = p.pair != "" && !p.alone })
}

// note remembers the pair that a space's record was written with.
func (ps *pairings) note(namespace, pair string) {
	ps.change(namespace, func(p *pairing) {
		if !p.alone {
			p.pair = cmp.Or(pair, p.pair)
		}
	})
}

// readSpace reads the record of a namespace's space, and brings its pairing up to date.
func (m *mirror) readSpace(ctx context.Context, namespace string) (both copies, err error) {
	was := m.pairings.of(namespace)
	now := was
	if was.alone {
		both, now, err = m.readSpaceAlone(ctx, namespace, was)
	} else {
		both, now, err = m.readSpaceOfPair(ctx, namespace, was)
	}
	m.pairings.change(namespace, func(p *pairing) {
		switch {
		case err != nil:
			p.inDoubt = p.pair != "" && !p.alone
		case p.leaving && p.pair == now.pair && !now.leaving && !now.alone:
			p.inDoubt = false // this read is older than the fence that another has met
		case p.alone == was.alone && (p.pair == was.pair || now.alone): // or else a later read has overtaken this one
			*p = now
		}
	})
	return both, err
}

func (m *mirror) getSpace(ctx context.Context, side int, namespace string) (stored.Record, error) {
	found, err := getIfPresent(ctx, m.stores[side], names.Space(namespace))
	if err != nil {
		return stored.Record{}, inStore(side, err)
	}
	if len(found) == 0 {
		return stored.Record{}, nil
	}
	return stored.Record(found[0]), nil
}

func (m *mirror) readSpaceOfPair(ctx context.Context, namespace string, was pairing) (both copies, _ pairing, err error) {
	type reply struct {
		side int
		rec  stored.Record
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replies := make(chan reply, len(m.stores))
	for side := range m.stores {
		go func() {
			rec, err := m.getSpace(ctx, side, namespace)
			replies <- reply{side, rec, err}
		}()
	}
	var errs [2]error
	for range m.stores {
		r := <-replies
		both[r.side], errs[r.side] = r.rec, r.err
		// The dropped store may never answer again, so the kept one's word is enough.
		if was.pair != "" && r.rec.Attrs[stored.Follows] == was.pair && r.rec.Attrs[stored.Pair] == "" {
			return both, pairing{pair: was.pair, alone: true, dropped: 1 - r.side}, nil
		}
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return both, was, err
	}
	return both, pairingOf(both, was.pair), nil
}

// pairingOf reads a pairing from both stores' copies of a space's record.
func pairingOf(both copies, lastPair string) pairing {
	for dropped, rec := range both {
		kept := both[1-dropped].Attrs
		pair := cmp.Or(rec.Attrs[stored.MoveID], rec.Attrs[stored.Pair])
		switch {
		case pair == "":
		case kept[stored.Follows] == pair && (rec.Fenced() || kept[stored.Pair] == ""):
			return pairing{pair: pair, alone: true, dropped: dropped}
		case kept[stored.Pair] == pair && rec.Fenced():
			return pairing{pair: pair, leaving: true, dropped: dropped}
		}
	}
	merged, _ := stored.Merge(both[0], both[1]) // the caller meets any error again
	return pairing{pair: cmp.Or(merged.Attrs[stored.Pair], lastPair)}
}

// droppedStoreTimeout keeps a store that was dropped for being dead from holding up the kept one.
const droppedStoreTimeout = time.Second

// readSpaceAlone goes back to both stores if the space has been mirrored onto the dropped one anew.
func (m *mirror) readSpaceAlone(ctx context.Context, namespace string, was pairing) (both copies, _ pairing, err error) {
	kept := 1 - was.dropped
	both[kept], err = m.getSpace(ctx, kept, namespace)
	pair := both[kept].Attrs[stored.Pair]
	if err != nil || pair == "" || pair == was.pair {
		return both, was, err
	}
	ctx, cancel := context.WithTimeout(ctx, droppedStoreTimeout)
	defer cancel()
	if both[was.dropped], _ = m.getSpace(ctx, was.dropped, namespace); both[was.dropped].Attrs[stored.Pair] == pair {
		return both, pairing{pair: pair}, nil
	}
	return both, was, nil
}
