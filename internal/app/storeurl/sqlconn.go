package storeurl

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"
)

// A failoverConnector retires all of a pool's connections once one of them finds
// its server silent or read-only. Otherwise each would cost a failed call of its own.
type failoverConnector struct {
	driver.Connector
	isReadOnly func(error) bool

	generation atomic.Int64 // connections of an earlier one are retired
}

// A serverConn is what the connections of both drivers can do.
type serverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.NamedValueChecker
}

// Connect bounds the login. A pool makes some in the background, one at a time and with
// no deadline, so one that met a silent server would keep the pool shut for good.
func (c *failoverConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &failoverConn{conn.(serverConn), c, c.generation.Load()}, nil
}

type failoverConn struct {
	serverConn
	pool       *failoverConnector
	generation int64
}

func (c *failoverConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.serverConn.ExecContext(ctx, query, args)
	return result, c.note(ctx, err)
}

func (c *failoverConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.serverConn.QueryContext(ctx, query, args)
	return rows, c.note(ctx, err)
}

func (c *failoverConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.serverConn.BeginTx(ctx, options)
	return tx, c.note(ctx, err)
}

func (c *failoverConn) ResetSession(ctx context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return c.note(ctx, c.serverConn.ResetSession(ctx))
}

func (c *failoverConn) IsValid() bool {
	validator, validates := c.serverConn.(driver.Validator)
	return c.generation == c.pool.generation.Load() && (!validates || validator.IsValid())
}

// note returns the error to pass on.
func (c *failoverConn) note(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	deadline, limited := ctx.Deadline()
	readOnly := c.pool.isReadOnly(err)
	if readOnly || limited && !time.Now().Before(deadline) {
		c.pool.generation.CompareAndSwap(c.generation, c.generation+1)
	}
	if readOnly {
		return refusedUnrun{err}
	}
	return err
}

// refusedUnrun keeps a server's message, and lets database/sql repeat the statement on a new connection.
type refusedUnrun struct{ error }

func (e refusedUnrun) Unwrap() error { return e.error }

func (refusedUnrun) Is(target error) bool { return errors.Is(target, driver.ErrBadConn) }
