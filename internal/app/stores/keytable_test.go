package stores_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func TestKeyTableThatCanLoseWritesIsAWarning(t *testing.T) {
	for _, kind := range []testserver.Kind{testserver.MariaDB, testserver.Postgres} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			server := testserver.StartPrimary(t, kind)
			db := testsql.New(t, server)
			db.Exec("CREATE TABLE SEGMENT_ID_TABLE (id INT)")
			wantWarnings := func(causes ...string) {
				t.Helper()
				var log bytes.Buffer
				set := stores.New(&config.Config{Store: db.URL, SegmentTable: "segment_id_table"},
					slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})))
				defer set.Close()
				if err := set.OpenKeys(t.Context(), stores.Create); err != nil {
					t.Fatal(err)
				}
				ok := strings.Count(log.String(), "level=WARN") == len(causes)
				for _, cause := range causes {
					ok = ok && strings.Contains(log.String(), cause)
				}
				if !ok {
					t.Errorf("want warnings of %q, got %q", causes, &log)
				}
			}
			wantWarnings()

			server.StartReplica(t, server.Addr)
			if db.IsMySQL() {
				db.Exec("ALTER TABLE SEGMENT_ID_TABLE ENGINE=MyISAM", "SET GLOBAL sync_binlog = 0")
				wantWarnings("ALTER TABLE SEGMENT_ID_TABLE ENGINE=InnoDB", "sync_binlog", "--mirror")
			} else {
				db.Exec("ALTER TABLE SEGMENT_ID_TABLE SET UNLOGGED")
				wantWarnings("ALTER TABLE SEGMENT_ID_TABLE SET LOGGED", "--mirror")
			}
		})
	}
}
