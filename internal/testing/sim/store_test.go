package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/store"
)

// A database is the store's side of the network. It keeps every version, for stale reads and backups.
type database struct {
	world   *world
	side    int // in a mirror
	auditor auditor
	history map[string][]revision

	// Versions count per record, as in SQL, or across the store, as in etcd.
	globalVersions bool
	writes         int64
	losses         int
	restores       int // the losses that broke every connection

	faults    []fault // those that calls may meet
	faultOdds int     // one call in this many does
	downUntil time.Duration
	links     map[*process]link

	atNextWrite func() // is called once, when a write is sent
	restoreLast func() // puts back the state from before the last loss
}

// A link is the state of one process's connection to a database.
type link struct {
	cutUntil   time.Duration
	staleUntil time.Duration // reads show the store as it was at staleAsOf
	staleAsOf  time.Duration
}

type revision struct {
	store.Record
	at time.Duration
}

// An auditor follows the writes, and so knows what each process may issue without asking the code under test.
type auditor interface {
	sent(write *call)
	applied(write *call, old revision)
	acknowledged(write *call)
}

func newDatabase(w *world, side int) *database {
	return &database{world: w, side: side, history: map[string][]revision{}, links: map[*process]link{}, globalVersions: w.oneIn(3)}
}

// asOf returns a record as it was at some time. Version 0 means that there was none.
func (db *database) asOf(name string, at time.Duration) revision {
	for _, r := range slices.Backward(db.history[name]) {
		if r.at <= at {
			return r
		}
	}
	return revision{}
}

func (db *database) latest(name string) revision { return db.asOf(name, db.world.now()) }

func (db *database) names(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(db.history)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (db *database) read(c *call, at time.Duration) {
	names := []string{c.record.Name}
	c.process.readAt[c.record.Name] = at
	if c.kind == list {
		names = db.names(c.record.Name)
	}
	stale := false
	for _, name := range names {
		r := db.asOf(name, at)
		stale = stale || r.Version != db.latest(name).Version
		if c.kind != list {
			c.process.lastRead[name] = r.Record
		}
		if r.Version != 0 {
			c.found = append(c.found, r.Record)
		}
	}
	if stale {
		c.process.note("fault: stale read")
	}
}

func (db *database) write(c *call) error {
	old, rec := db.latest(c.record.Name), c.record
	if old.Version != rec.Version {
		c.process.note("store: write conflicts", rec.Version, old.Version)
		return store.ErrConflict
	}
	db.writes++
	if rec.Version++; db.globalVersions {
		rec.Version = db.writes
	}
	db.history[rec.Name] = append(db.history[rec.Name], revision{rec, db.world.now()})
	c.version = rec.Version
	if c.answered {
		c.process.note("fault: write lands after its caller gave up")
	}
	if c.losses != db.losses {
		c.process.note("fault: write from before a loss lands after it")
	}
	db.auditor.applied(c, old)
	return nil
}

// goBackTo loses the writes since some time, as a failover to a replica does.
func (db *database) goBackTo(at time.Duration) (lost int) {
	for name, all := range db.history {
		kept := slices.DeleteFunc(slices.Clone(all), func(r revision) bool { return r.at > at })
		lost += len(all) - len(kept)
		if db.history[name] = kept; len(kept) == 0 {
			delete(db.history, name)
		}
	}
	db.writes -= int64(lost)
	db.losses++
	return lost
}

// backup returns a function that puts the present state back, and breaks the calls then under way.
func (db *database) backup() (restore func()) {
	history, writes := maps.Clone(db.history), db.writes
	return func() {
		db.world.note(nil, "fault: store rolled back")
		db.history, db.writes = history, writes
		db.losses++
		db.restores++
	}
}
