package e2e

import (
	"database/sql"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn"
)

// TestPlainCountersRepeatAfterAFailover is for comparison. It runs no Firn.
func TestPlainCountersRepeatAfterAFailover(t *testing.T) {
	t.Parallel()
	t.Run("redis incr", func(t *testing.T) {
		m := sentinelFailover(t)
		at, err := url.Parse(m.newStore())
		if err != nil {
			t.Fatal(err)
		}
		db, _ := strconv.Atoi(strings.TrimPrefix(at.Path, "/"))
		client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: sentinelMaster, SentinelAddrs: []string{at.Host}, DB: db})
		defer client.Close()
		requireRepeats(t, m, func() (int64, error) { return client.Incr(t.Context(), "order").Result() })
	})
	t.Run("postgres sequence", func(t *testing.T) {
		m := postgresFailover(t)
		db, err := sql.Open("pgx", m.newStore())
		if err == nil {
			defer db.Close()
			_, err = db.Exec("CREATE SEQUENCE orders")
		}
		if err != nil {
			t.Fatal(err)
		}
		requireRepeats(t, m, func() (id int64, err error) {
			err = db.QueryRow("SELECT nextval('orders')").Scan(&id)
			return id, err
		})
	})
}

// requireRepeats takes IDs before the replica lags, while it does, and after its promotion.
func requireRepeats(t *testing.T, m mishap, next func() (int64, error)) {
	const each = 1000
	received := newTally()
	for stage, then := range []func(){m.begin, m.strike, func() {}} {
		var ids []firn.ID
		for len(ids) < each {
			eventually(t, "the counter answers", func() bool {
				id, err := next()
				if err == nil {
					ids = append(ids, firn.ID(id))
				}
				return err == nil
			})
		}
		if err := received.add(issuer{stage, "order"}, ids); err != nil {
			t.Fatal(err)
		}
		then()
	}
	repeats := received.repeats()["order"]
	if repeats == 0 {
		t.Error("no ID repeated")
	}
	t.Logf("%d of the %d IDs after the failover had been issued before", repeats, each)
}
