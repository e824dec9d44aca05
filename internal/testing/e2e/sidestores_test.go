package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func TestSnowflakesDoNotWaitForTheKeysStore(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"store": nil, "table": {"--segment-table", "leaf_alloc"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testserver.Shared(t, testserver.MariaDB)
			db, proxy := testsql.New(t, server), testserver.NewProxy(t, server.Addr)
			db.Exec("CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id bigint, step int)")
			m := newMachine(t, "FIRN_SEGMENT_STORE="+proxy.Route(db.URL))
			m.Must(append([]string{"keys", "create", "order", "--start", "7"}, flags...)...)

			proxy.Cut()
			s := m.Serve(flags...)
			s.IDs("/v1/snowflake")
			if got := s.Get("/v1/segment/order"); got.Status != http.StatusServiceUnavailable {
				t.Errorf("a key gave %v", got)
			}
			requireContains(t, s.Log(), "issuing only snowflake IDs until it answers")

			proxy.Heal()
			eventually(t, "the key gives its first ID", func() bool {
				ids, err := s.TryIDs("/v1/segment/order")
				return err == nil && ids[0] == 7
			})
			s.Stop()

			// No wait mends a wrong password, and a rolling deployment should stop at it.
			wrong := m.With("FIRN_SEGMENT_STORE=" + strings.Replace(db.URL, "root@", "root:wrong@", 1))
			if got := wrong.Run(append([]string{"serve", "--http", "127.0.0.1:0", "--grpc", "off"}, flags...)...); got.Code != 1 {
				t.Errorf("with a wrong password: %v", got)
			}
		})
	}
}

func TestSnowflakesOutlastTheOldMachinesDatabase(t *testing.T) {
	t.Parallel()
	server := testserver.Shared(t, testserver.MariaDB)
	db, proxy := testsql.New(t, server), testserver.NewProxy(t, server.Addr)
	db.Exec("CREATE TABLE MYSQL_MACHINE_ID_PROVIDER (ID bigint PRIMARY KEY, IP varchar(64) NULL UNIQUE)",
		"INSERT INTO MYSQL_MACHINE_ID_PROVIDER (ID) VALUES (7)")
	s := newMachine(t).Serve("--old-machines", proxy.Route(db.URL), "--workers", "7-7", "--max-window", "5s")
	proxy.Blackhole()
	time.Sleep(6 * time.Second) // past every ceiling from before
	eventually(t, "the server issues", func() bool {
		_, err := s.TryIDs("/v1/snowflake")
		return err == nil
	})
	requireContains(t, s.Log(), "cannot check the old servers")
}
