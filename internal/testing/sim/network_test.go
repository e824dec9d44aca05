package sim

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/firn/firn/store"
)

var errNetwork = errors.New("connection broken")

// The kinds of call.
const (
	get      = "get"
	list     = "list"
	put      = "put"
	readTime = "time"
)

// A call is one request to the store, and what came of it.
type call struct {
	process *process
	db      *database
	ctx     context.Context
	kind    string
	record  store.Record // a read has only the name, or the prefix

	losses, restores int // of the database, when the call was sent

	answer   chan error
	answered bool
	found    []store.Record
	version  int64
	time     time.Time

	// For the auditor to keep.
	replaced  revision
	appliedAt time.Duration
	isProbe   bool // see leaseAudit.isProbe
}

// A fault is what can befall one call.
type fault int

const (
	none fault = iota
	lostRequest
	lostReply
	slowReply
	delayedWrite
	retriedWrite
	staleRead
	pauseInCall
	faultKinds
)

// conn is one process's store.Store.
type conn struct {
	db      *database
	process *process
}

// clockConn is a conn to a store that has a clock.
type clockConn struct{ conn }

func (c conn) Get(ctx context.Context, name string) (store.Record, error) {
	done, err := c.do(ctx, get, store.Record{Name: name})
	if err != nil {
		return store.Record{}, err
	}
	if len(done.found) == 0 {
		return store.Record{}, store.ErrNotFound
	}
	return done.found[0], nil
}

func (c conn) List(ctx context.Context, prefix string) ([]store.Record, error) {
	done, err := c.do(ctx, list, store.Record{Name: prefix})
	return done.found, err
}

func (c conn) Put(ctx context.Context, rec store.Record) (int64, error) {
	done, err := c.do(ctx, put, rec)
	return done.version, err
}

func (c clockConn) Now(ctx context.Context) (time.Time, error) {
	done, err := c.do(ctx, readTime, store.Record{})
	return done.time, err
}

// do blocks until the scheduler answers. Even the end of the context goes
// through the scheduler, since a paused process would not notice it.
func (c conn) do(ctx context.Context, kind string, rec store.Record) (call, error) {
	if err := ctx.Err(); err != nil {
		return call{}, err
	}
	p := c.process
	request := &call{process: p, db: c.db, ctx: ctx, kind: kind, record: rec, answer: make(chan error, 1)}
	task, _ := ctx.Value(taskName{}).(string)
	label := rec.Name + " " + task + " " + strconv.Itoa(c.db.side)
	deadline, ok := ctx.Deadline() // also tells apart the calls that one Close cancels together
	if !ok {
		p.post("no deadline", 0, func() { p.world.fail("p%d calls the store without a deadline", p.id) })
	}
	p.post(label, deadline.UnixNano(), func() { c.db.send(request) })
	for expired := ctx.Done(); ; expired = nil {
		select {
		case err := <-request.answer:
			if err != nil {
				return call{}, err
			}
			return *request, nil
		case <-expired:
			p.post(label, deadline.UnixNano(), func() { c.db.reply(request, p.world.latency(), ctx.Err()) })
		case <-p.life.Done():
			return call{}, errNetwork
		}
	}
}

// startFaults picks some kinds of fault and a rate, so that runs differ in character.
func (db *database) startFaults() {
	db.faultOdds = pick(db.world, 3, 8, 8, 30)
	for f := none + 1; f < faultKinds; f++ {
		if db.world.oneIn(2) {
			db.faults = append(db.faults, f)
		}
	}
}

// stopFaults also ends the partitions and lags that are under way. Pauses run out by themselves.
func (db *database) stopFaults() {
	db.world.note(nil, "faults stop")
	db.faults, db.downUntil = nil, 0
	clear(db.links)
}

// disturb starts a fault that lasts for d.
func (db *database) disturb(p *process, d time.Duration) {
	w, link := db.world, db.links[p]
	switch until := w.now() + d; w.rand.IntN(6) {
	case 0:
		w.note(nil, "fault: store down", d.Milliseconds())
		db.downUntil = until
	case 1, 2:
		p.note("fault: partition", d.Milliseconds())
		link.cutUntil = until
	case 3:
		p.note("fault: lagging replica", d.Milliseconds())
		link.staleUntil, link.staleAsOf = until, w.now()-w.between(0, d)
	default:
		p.note("fault: pause", d.Milliseconds())
		p.pause(d)
	}
	db.links[p] = link
}

func (db *database) cutOff(p *process) bool {
	return db.world.now() < max(db.links[p].cutUntil, db.downUntil)
}

func (w *world) latency() time.Duration {
	return w.between(20*time.Microsecond, pick(w, 200*time.Microsecond, 3*time.Millisecond, 20*time.Millisecond))
}

func (db *database) send(c *call) {
	w, p, f := db.world, c.process, none
	c.losses, c.restores = db.losses, db.restores
	if c.kind == put {
		db.auditor.sent(c)
		if do := db.atNextWrite; do != nil {
			db.atNextWrite = nil
			do()
		}
	}
	if len(db.faults) > 0 && w.oneIn(db.faultOdds) {
		f = pick(w, db.faults...)
	}
	delay := db.world.latency()
	switch {
	case db.cutOff(p):
		db.breakOff(c)
		return
	case f == lostRequest:
		p.note("fault: lost request")
		db.breakOff(c)
		return
	case f == delayedWrite && c.kind == put:
		p.note("fault: delayed write")
		db.breakOff(c)
		delay = w.between(0, pick(w, time.Second, longestDelay))
	case f == pauseInCall && w.oneIn(3):
		p.note("fault: pause inside a store call")
		p.pause(w.between(0, longestDelay))
	}
	w.after(delay, func() { db.serve(c, f) })
}

// longestDelay is well over the shortest window and every timeout.
const longestDelay = 12 * time.Second

func (db *database) serve(c *call, f fault) {
	w, p := db.world, c.process
	var err error
	switch {
	case c.restores != db.restores:
		err = errNetwork
	case c.kind == put:
		err = db.write(c)
	case c.kind == readTime:
		c.time = w.trueTime()
	case w.now() < db.links[p].staleUntil:
		db.read(c, db.links[p].staleAsOf)
	case f == staleRead && !p.readsAreFresh:
		db.read(c, w.now()-w.between(0, longestDelay))
	default:
		db.read(c, w.now())
	}

	switch written := c.kind == put && err == nil; {
	case written && f == lostReply:
		p.note("fault: lost reply to a write")
		db.breakOff(c)
	case written && f == retriedWrite:
		p.note("fault: retried write reports a conflict")
		db.reply(c, db.world.latency(), store.ErrConflict)
	case f == slowReply:
		p.note("fault: slow reply")
		db.reply(c, w.between(0, 4*time.Second), err)
	case w.oneIn(4):
		db.reply(c, db.world.latency(), err)
	default:
		p.whenAwake(func() { db.deliver(c, err) })
	}
}

// breakOff fails a call, or leaves it to hang until its deadline.
func (db *database) breakOff(c *call) {
	if db.world.oneIn(2) {
		db.reply(c, db.world.latency(), errNetwork)
	}
}

func (db *database) reply(c *call, delay time.Duration, err error) {
	c.process.after(delay, func() { db.deliver(c, err) })
}

func (db *database) deliver(c *call, err error) {
	if c.answered {
		return
	}
	c.answered = true
	switch {
	case c.restores != db.restores:
		err = errNetwork
		c.process.brokenCalls++
	case errors.Is(err, context.DeadlineExceeded):
		c.process.note("store: call times out")
	case err == nil && c.kind == put:
		db.auditor.acknowledged(c)
	}
	c.answer <- err
}
