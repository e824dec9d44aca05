package storeurl_test

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// copyFile uses another process, since closing a file would drop this one's SQLite locks on it.
func copyFile(t *testing.T, from, to string) {
	t.Helper()
	must(t, exec.Command(testserver.Program(t, "cp"), from, to).Run())
}

// loneCopy opens a copy of the file without whatever lies beside it.
func loneCopy(t *testing.T, path string) store.Store {
	t.Helper()
	lone := filepath.Join(t.TempDir(), "lone.db")
	copyFile(t, path, lone)
	return open(t, "sqlite:"+lone).Store
}

// holdInWAL keeps the file open in WAL mode, as an older firn does.
func holdInWAL(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	execute(t, db, "PRAGMA journal_mode=WAL", "SELECT 1 FROM sqlite_schema")
	return db
}

func wantJournal(t *testing.T, db *sql.DB, want string) {
	t.Helper()
	var mode string
	if err := db.QueryRow("SELECT journal_mode FROM pragma_journal_mode").Scan(&mode); err != nil || mode != want {
		t.Errorf("the journal mode is %q, %v, want %s", mode, err, want)
	}
}

func TestSQLiteFileAloneHoldsEveryWrite(t *testing.T) {
	for _, older := range []string{"never", "before", "after"} {
		t.Run("an older process starts "+older, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "firn.db")
			if older == "before" {
				holdInWAL(t, path)
			}
			st := open(t, "sqlite:"+path).Store
			if older == "after" {
				holdInWAL(t, path)
			}
			rec := store.Record{Name: "a"}
			for rec.Mark = 1; rec.Mark <= 3; rec.Mark++ {
				rec = put(t, st, rec)
				wantMark(t, loneCopy(t, path), "a", rec.Mark)
			}
		})
	}
}

func TestSQLiteOpensALogLeftByAKill(t *testing.T) {
	live, killed := filepath.Join(t.TempDir(), "firn.db"), filepath.Join(t.TempDir(), "firn.db")
	open(t, "sqlite:"+live)
	execute(t, holdInWAL(t, live), "INSERT INTO firn_marks VALUES ('a', 42, 1, '{}')")
	for _, suffix := range []string{"", "-wal", "-shm"} {
		copyFile(t, live+suffix, killed+suffix)
	}
	if info, err := os.Stat(killed + "-wal"); err != nil || info.Size() == 0 {
		t.Fatalf("the log should hold the write, or this test shows nothing: %v", err)
	}
	conn := open(t, "sqlite:"+killed)
	wantMark(t, loneCopy(t, killed), "a", 42)
	wantJournal(t, conn.DB, "persist")
}

func TestSQLiteKeepsTheJournalModeOfAnotherProgramsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.db")
	app := holdInWAL(t, path)
	execute(t, app, "CREATE TABLE orders (id INTEGER)")
	must(t, app.Close())
	wantJournal(t, open(t, "sqlite:"+path).DB, "wal")
}
