package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// distantServer takes its time over each login.
type distantServer struct {
	driver.Connector
	login time.Duration
}

type idleConn struct{ driver.Conn }

func (idleConn) Close() error { return nil }

func (s distantServer) Connect(ctx context.Context) (driver.Conn, error) {
	select {
	case <-time.After(s.login):
		return idleConn{}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// withDistantPool runs test on fake time.
func withDistantPool(t *testing.T, login time.Duration, limit int, test func(*testing.T, *pool)) {
	synctest.Test(t, func(t *testing.T) {
		db := sql.OpenDB(distantServer{login: login})
		db.SetMaxOpenConns(limit)
		p := newPool(db)
		p.server = true
		test(t, p)
		time.Sleep(loginTimeout)
		db.Close()
	})
}

func borrow(p *pool, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := p.get(ctx, 0)
	if err == nil {
		p.put(conn, false)
	}
	return err
}

func TestLoginThatOutlastsItsCallServesTheNext(t *testing.T) {
	for _, limit := range []int{0, 1} {
		withDistantPool(t, 6*time.Second, limit, func(t *testing.T, p *pool) {
			p.strict = true
			if err := borrow(p, 5*time.Second); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("limit %d: the first call got %v", limit, err)
			}
			time.Sleep(2 * time.Second)
			if err := borrow(p, time.Second); err != nil {
				t.Errorf("limit %d: the second call got %v", limit, err)
			}
		})
	}
}

func TestHungLoginsLeaveThePoolToTheApplication(t *testing.T) {
	withDistantPool(t, time.Hour, 10, func(t *testing.T, p *pool) {
		for range 50 {
			_ = borrow(p, 50*time.Millisecond)
		}
		synctest.Wait()
		if n := p.db.Stats().InUse; n != 1 {
			t.Errorf("%d logins go on", n)
		}
	})
}

func TestCallEndsWhenTheDatabaseClosesDuringItsLogin(t *testing.T) {
	withDistantPool(t, time.Second, 1, func(t *testing.T, p *pool) {
		time.AfterFunc(queueWait/2, func() { p.db.Close() })
		if err := borrow(p, time.Second/2); err == nil {
			t.Error("a closed database gave a connection")
		}
	})
}
