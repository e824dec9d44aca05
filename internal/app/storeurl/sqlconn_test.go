package storeurl_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"

	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/internal/testing/testserver"
)

// With calls waiting, database/sql replaces broken connections in the background, one at a time and with no deadline.
func TestAPoolOutlastsALoginThatHangs(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for _, kind := range []testserver.Kind{testserver.MySQL, testserver.Postgres} {
		tests[string(kind)] = func(t *testing.T) {
			server := testserver.Shared(t, kind)
			proxy := testserver.NewProxy(t, server.Addr)
			conn := open(t, proxy.Route(server.URL(t)))
			size := conn.DB.Stats().MaxOpenConnections

			var held []*sql.Conn
			for range size {
				c, err := conn.DB.Conn(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				held = append(held, c)
			}
			waiting, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			waitsBefore := conn.DB.Stats().WaitCount
			for range size {
				go func() { _ = conn.DB.PingContext(waiting) }() // it only has to stand in the queue
			}
			rpctest.Eventually(t, "all calls wait", func() bool { return conn.DB.Stats().WaitCount == waitsBefore+int64(size) })

			proxy.Blackhole()
			for _, c := range held {
				_ = c.Raw(func(any) error { return driver.ErrBadConn }) // returns that error
			}
			rpctest.Eventually(t, "only the login is open", func() bool { return proxy.Connections() == 1 })
			giveUp()
			proxy.Heal()
			wantSteady(t, conn.Store)
		}
	}
	atOnce(t, tests)
}
