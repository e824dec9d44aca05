package sim

import (
	"slices"
	"time"

	"github.com/firn/firn/store"
)

// A site is where a run keeps its marks: in one database, or in the two of a mirror.
type site struct {
	world    *world
	stores   []*database
	hasClock bool

	keeper     int  // the side of a mirror that keeps its writes
	onlyLosses bool // there is no other fault, so no call may fail

	// fullUntil has the last loss that each key met at 2^63. A mark that only one store took can go back.
	fullUntil map[string]time.Duration
}

func oneStore(w *world) *site { return &site{world: w, stores: []*database{newDatabase(w, 0)}} }

func (s *site) mirrored() bool { return len(s.stores) == 2 }

func (s *site) losses() (n int) {
	for _, db := range s.stores {
		n += db.losses
	}
	return n
}

// An idAuditor checks IDs against the writes that it has followed.
type idAuditor interface {
	auditor

	// grantedByBoth hears of a write that both stores of a mirror have acknowledged, and the lower mark that it replaced.
	grantedByBoth(write *call, lowerMark int64)
}

func (s *site) auditWith(ids idAuditor) {
	var a auditor = ids
	if s.mirrored() {
		a = &mirrorAudit{site: s, ids: ids, halves: map[writeName]*call{}, owners: map[string]bool{}}
	}
	for _, db := range s.stores {
		db.auditor = a
	}
}

// connect returns the store as one process sees it.
func (s *site) connect(p *process) store.Store {
	var conns []store.Store
	for _, db := range s.stores {
		if s.hasClock {
			conns = append(conns, clockConn{conn{db, p}})
		} else {
			conns = append(conns, conn{db, p})
		}
	}
	if s.mirrored() {
		return store.Mirror(conns[0], conns[1])
	}
	return conns[0]
}

// latest returns the copy of a record with the highest mark.
func (s *site) latest(name string) (highest revision) {
	for _, db := range s.stores {
		if r := db.latest(name); highest.Version == 0 || r.Mark > highest.Mark {
			highest = r
		}
	}
	return highest
}

func (s *site) names(prefix string) (all []string) {
	for _, db := range s.stores {
		all = append(all, db.names(prefix)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *site) startFaults() {
	for _, db := range s.stores {
		db.startFaults()
	}
}

func (s *site) stopFaults() {
	for _, db := range s.stores {
		db.stopFaults()
	}
}

func (s *site) disturb(p *process, d time.Duration) { pick(s.world, s.stores...).disturb(p, d) }
