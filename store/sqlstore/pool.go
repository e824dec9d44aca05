package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// queueWait is how long a call stands in a full pool's queue before it also
	// asks for the extra connection.
	queueWait = 20 * time.Millisecond

	// refusalWait is the pause after the server has refused an extra connection.
	refusalWait = time.Second

	// extraLife is how long calls may pass the extra connection on. The pool
	// counts it, so meanwhile the application may have one fewer.
	extraLife = time.Second

	// loginTimeout is how long a new connection may take, though its call has ended.
	loginTimeout = 10 * time.Second
)

// A pool takes connections from a [sql.DB] that the application may have
// filled, perhaps with transactions that wait for IDs. A call that finds it
// full opens one extra connection, above its limit. Nothing is kept between
// calls, so there is nothing to close, and db's lifetimes hold.
//
// Logging in to a distant server can take all of a call's time. So a waiting call
// also takes a connection that another has finished with, and its login goes on.
type pool struct {
	db     *sql.DB
	strict bool // there is never an extra connection
	server bool // the database is known not to be SQLite

	queryOptions []any // for pgx, which takes them as a query's first arguments

	extraTurn chan struct{}    // full while the extra connection is being opened or used
	passedOn  chan *connection // from one call to a waiting one
	lateLogin sync.Mutex       // held while a request outlasts its call
}

// A connection belongs to one call, until [pool.put].
type connection struct {
	*sql.Conn
	extraSince time.Time // zero unless it is the extra one
	secondHand bool      // another call has had it since it left the pool
}

func (c *connection) isExtra() bool { return !c.extraSince.IsZero() }

// An answer is what [sql.DB.Conn] returned.
type answer struct {
	conn *sql.Conn
	err  error
}

func newPool(db *sql.DB) *pool {
	return &pool{db: db, extraTurn: make(chan struct{}, 1), passedOn: make(chan *connection)}
}

// takeIdle returns a connection that is free now, or nil. It starts no goroutine, which makes
// an ordered key 5% faster. A driver may ping first, so this suits only a server that is near.
func (p *pool) takeIdle(ctx context.Context) *connection {
	if !p.server || p.db.Stats().Idle == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queueWait) // the application may have taken it since
	defer cancel()
	conn, err := p.db.Conn(ctx)
	if err != nil {
		return nil
	}
	return &connection{Conn: conn}
}

// get waits for a connection until ctx ends. The last call's work took so long.
func (p *pool) get(ctx context.Context, lastWork time.Duration) (*connection, error) {
	if lastWork > 0 && lastWork < queueWait/10 {
		if conn := p.takeIdle(ctx); conn != nil {
			return conn, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	var (
		queued   = p.askAndFinishLogin(asking)
		timer    = time.NewTimer(queueWait)
		turn     chan<- struct{}
		passedOn <-chan *connection
		extra    <-chan answer // not nil while this call has the turn
		refusal  error
	)
	defer timer.Stop()
	defer func() {
		if extra != nil {
			<-p.extraTurn
		}
	}()
	for {
		select {
		case a := <-queued:
			return &connection{Conn: a.conn}, p.explain(a.err, refusal)
		case <-ctx.Done():
			return nil, p.explain(ctx.Err(), refusal)
		case <-timer.C:
			if passedOn = p.passedOn; !p.strict {
				turn = p.extraTurn
			}
		case conn := <-passedOn:
			conn.secondHand = true
			return conn, nil
		case turn <- struct{}{}:
			turn = nil
			if extra = p.askAboveLimit(asking); extra == nil {
				<-p.extraTurn
				timer.Reset(queueWait)
			}
		case a := <-extra:
			extra = nil
			if a.err == nil {
				return &connection{Conn: a.conn, extraSince: time.Now()}, nil
			}
			<-p.extraTurn
			refusal = a.err
			timer.Reset(refusalWait)
		}
	}
}

// put ends a call's use of conn. The pool closes a connection that is above its limit.
func (p *pool) put(conn *connection, discard bool) {
	discard = conn.Raw(func(any) error {
		if discard {
			return driver.ErrBadConn
		}
		return nil
	}) != nil
	if !discard && p.mayPassOn(conn) {
		select {
		case p.passedOn <- conn:
			return
		default:
		}
	}
	conn.Close()
	if conn.isExtra() {
		<-p.extraTurn
	}
}

func (p *pool) mayPassOn(conn *connection) bool {
	if conn.isExtra() {
		return time.Since(conn.extraSince) < extraLife
	}
	return p.server && !conn.secondHand // SQLite has no login, and its file may have been replaced
}

// askAndFinishLogin is ask with a request that outlasts ctx, unless another already does.
func (p *pool) askAndFinishLogin(ctx context.Context) <-chan answer {
	request, withdraw := context.WithTimeout(context.WithoutCancel(ctx), loginTimeout)
	context.AfterFunc(ctx, func() {
		defer withdraw()
		if request.Err() == nil && p.lateLogin.TryLock() {
			defer p.lateLogin.Unlock()
			<-request.Done()
		}
	})
	return ask(ctx, func() (*sql.Conn, error) {
		defer withdraw()
		return p.db.Conn(request)
	})
}

// ask requests a connection in the background, and gives it back unless it is taken before ctx ends.
func ask(ctx context.Context, request func() (*sql.Conn, error)) <-chan answer {
	answers := make(chan answer)
	go func() {
		conn, err := request()
		select {
		case answers <- answer{conn, err}:
		case <-ctx.Done():
			if err == nil {
				conn.Close()
			}
		}
	}()
	return answers
}

// limitChange keeps two stores on one pool from taking each other's raised limit for the application's.
var limitChange sync.Mutex

// askAboveLimit is ask with the limit raised for just this request. It returns
// nil if the pool is not full, or if another request may have taken the room.
//
// The limit is back before the connection opens. Otherwise a server's refusal
// would be passed to the application's waiting queries.
func (p *pool) askAboveLimit(ctx context.Context) <-chan answer {
	limitChange.Lock()
	defer limitChange.Unlock()
	before := p.db.Stats()
	if !isFull(before) || p.isSoleSQLite(before) {
		return nil
	}
	ctx, withdraw := context.WithCancel(ctx)
	request := &watchedContext{Context: ctx, consulted: make(chan struct{})}
	raised := before.InUse + 1
	p.db.SetMaxOpenConns(raised)
	answers := ask(request, func() (*sql.Conn, error) { return p.db.Conn(request) }) // ask consults it if a closed db does not
	<-request.consulted
	after := p.db.Stats()
	if after.MaxOpenConnections == raised { // or else the application has just set its own
		p.db.SetMaxOpenConns(before.MaxOpenConnections)
	}
	if after.WaitCount != before.WaitCount {
		withdraw()
		return nil
	}
	context.AfterFunc(ctx, withdraw) // the request stands until the caller's context ends
	return answers
}

// A watchedContext tells when it is first consulted. [sql.DB.Conn] does that
// under the pool's lock, which it keeps until it has taken room or joined the queue.
type watchedContext struct {
	context.Context
	once      sync.Once
	consulted chan struct{}
}

func (c *watchedContext) Done() <-chan struct{} {
	c.once.Do(func() { close(c.consulted) })
	return c.Context.Done()
}

// isShared reports to a call that holds a connection whether the application may hold others.
func (p *pool) isShared() bool { return !p.strict && p.db.Stats().InUse > 1 }

func isFull(stats sql.DBStats) bool {
	return stats.MaxOpenConnections > 0 && stats.Idle == 0 && stats.InUse >= stats.MaxOpenConnections
}

// isSoleSQLite reports a program that may rely on having SQLite's only connection.
// A second would make its writes fail as busy, or see another in-memory database.
func (p *pool) isSoleSQLite(stats sql.DBStats) bool {
	return !p.server && stats.MaxOpenConnections == 1
}

// explain adds the cause to a wait for a full pool that has run out.
func (p *pool) explain(err, refusal error) error {
	switch {
	case !errors.Is(err, context.DeadlineExceeded) || !isFull(p.db.Stats()):
		return err
	case refusal != nil:
		return fmt.Errorf("every connection of the pool stayed in use, and one more could not be opened (%w); "+
			"allow one more on the server, or give Firn a *sql.DB of its own: %w", refusal, err)
	}
	return fmt.Errorf("every connection of the pool stayed in use: %w", err)
}
