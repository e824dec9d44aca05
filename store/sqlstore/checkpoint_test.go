package sqlstore_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

func TestWALIsCheckpointedOrElseAWarning(t *testing.T) {
	t.Parallel()
	server := testserver.Shared(t, testserver.SQLite)
	database := server.Database(t)
	execute(t, database.DB, "PRAGMA journal_mode=WAL")
	var log bytes.Buffer
	st := newStore(t, database.DB, logTo(&log))
	create := func(name string, wantInFile, wantWarnings int) {
		t.Helper()
		if _, err := st.Put(t.Context(), store.Record{Name: name}); err != nil {
			t.Fatal(err)
		}
		// Another process copies, since closing the file would drop this one's locks.
		lone := server.Database(t)
		if err := exec.Command(testserver.Program(t, "cp"), database.Name, lone.Name).Run(); err != nil {
			t.Fatal(err)
		}
		found, err := newStore(t, lone.DB).List(t.Context(), "")
		if err != nil || len(found) != wantInFile || strings.Count(log.String(), "level=WARN") != wantWarnings {
			t.Fatalf("after %s, the file alone has %d records, %v, want %d; the log has %q", name, len(found), err, wantInFile, &log)
		}
	}
	create("a", 1, 0)

	reading, err := database.DB.Query("SELECT name FROM firn_marks")
	if err != nil {
		t.Fatal(err)
	}
	defer reading.Close()
	if !reading.Next() {
		t.Fatal(reading.Err())
	}
	create("b", 1, 1)
	create("c", 1, 1)
	reading.Close()
	create("d", 4, 1)
}
