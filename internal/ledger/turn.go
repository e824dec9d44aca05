package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// recordLife is how long our last write stands in for a read. A store that
	// goes back reuses versions, but cannot fail over and catch up in this time.
	recordLife = 100 * time.Millisecond

	// A conflict is taken to mean that another process wants the key, for the time of so many writes.
	sharedForWrites = 50

	// A process that never meets a conflict may just be winning each race. So it stands back
	// for two writes' time now and then, and seldom for long enough to let in a distant process.
	shortRestEvery = 50 * time.Millisecond
	longRestEvery  = time.Second
	longRest       = 20 * time.Millisecond

	// An ordered key loses this many races in a row before it waits between them.
	eagerTries = 32

	// Another process's write gets so long to reach both stores of a mirror, or more if ours are slow.
	secondHalf = 250 * time.Millisecond
	pollDelay  = 100 * time.Microsecond
)

// A Turn lets an ordered key, which writes for every call, save the read before each write, and yet
// share the record fairly. The winner of a race knows the new version and the losers have
// to read it, so without rests the winner would win for ever. The zero value is ready for use.
type Turn struct {
	written  record // as of wroteAt; absent once it has been used
	wroteAt  time.Time
	took     time.Duration
	lostAt   time.Time
	restedAt [2]time.Time // briefly, and for long

	halfMark int64 // of the last write that was seen in only one store
	halfAt   time.Time
}

func (t *Turn) isShared() bool { return time.Since(t.lostAt) < sharedForWrites*t.took }

// await leaves the record to others for a moment, if that is due. Idle time counts.
func (t *Turn) await(ctx context.Context) error {
	if t == nil {
		return nil
	}
	now := time.Now()
	idle, rests := now.Sub(t.wroteAt), [2]time.Duration{min(2*t.took, longRest), longRest}
	var rest time.Duration
	if t.isShared() {
		rest = rests[0] / 2
	}
	for i, every := range [2]time.Duration{shortRestEvery, longRestEvery} {
		if idle >= rests[i] || now.Sub(t.restedAt[i]) > max(every, 10*rests[i]) {
			rest, t.restedAt[i] = max(rest, rests[i]), now
		}
	}
	return wait.For(ctx, rest-idle)
}

// recall returns the record as we have just written it, if nobody else seems to want it.
func (t *Turn) recall() (rec record, known bool) {
	if t == nil {
		return rec, false
	}
	rec, t.written = t.written, record{}
	return rec, rec.Exists() && time.Since(t.wroteAt) < recordLife && !t.isShared()
}

// defersTo reports whether another process seems to be between the two stores of a mirror.
// Writing over that would make one of the two writes fail halfway, and leave a gap.
func (t *Turn) defersTo(rec record) bool {
	if t == nil || !rec.Exists() || rec.Attrs[stored.Grants] != "" || rec.Number(stored.Since) != rec.Mark {
		return false // see stored.Merge
	}
	if t.lostAt = time.Now(); rec.Mark != t.halfMark {
		t.halfMark, t.halfAt = rec.Mark, t.lostAt
	}
	return time.Since(t.halfAt) < max(secondHalf, 2*t.took)
}

// note takes the outcome of a write.
func (t *Turn) note(rec record, began time.Time, err error) {
	switch {
	case t == nil:
	case err == nil:
		t.written, t.wroteAt, t.took = record{Record: rec.Record, key: rec.key}, time.Now(), time.Since(began)
	case errors.Is(err, store.ErrConflict) && !errors.Is(err, stored.ErrHalfWritten):
		t.lostAt = time.Now()
	default: // nobody will finish a half of our own
		t.halfMark, t.halfAt = rec.Mark, time.Time{}
	}
}

// retryDelay returns the wait after a conflict that has followed so many others.
func (t *Turn) retryDelay(conflicts int) time.Duration {
	if t != nil {
		conflicts = max(conflicts-eagerTries, 0)
	}
	return min(time.Duration(conflicts)*time.Millisecond, longestConflictDelay)
}
