package storeurl_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put returns rec with its new version.
func put(t *testing.T, st store.Store, rec store.Record) store.Record {
	t.Helper()
	var err error
	rec.Version, err = st.Put(t.Context(), rec)
	must(t, err)
	return rec
}

func wantMark(t *testing.T, st store.Store, name string, mark int64) {
	t.Helper()
	if rec, err := st.Get(t.Context(), name); err != nil || rec.Mark != mark {
		t.Fatalf("Get(%s) = %+v, %v, want the mark %d", name, rec, err, mark)
	}
}

// wantEmpty checks a store that has lost the record.
func wantEmpty(t *testing.T, st store.Store, lost store.Record) {
	t.Helper()
	if _, err := st.Get(t.Context(), lost.Name); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Get = %v, want ErrNotFound", err)
	}
	if found, err := st.List(t.Context(), ""); err != nil || len(found) > 0 {
		t.Errorf("List = %v, %v", found, err)
	}
	if _, err := st.Put(t.Context(), lost); !errors.Is(err, store.ErrConflict) {
		t.Errorf("Put over the lost version = %v, want ErrConflict", err)
	}
}

func survivesWipe(t *testing.T, url string, wipe func(*storeurl.Conn)) {
	t.Helper()
	conn := open(t, url)
	rec := put(t, conn.Store, store.Record{Name: "a", Mark: 1})
	wipe(conn)
	wantEmpty(t, conn.Store, rec)
	name := write(t, conn.Store)
	wantMark(t, open(t, url).Store, name, 7)
}

func TestWipedStoreIsEmptyAndWritable(t *testing.T) {
	onEach(t, testserver.Kinds(), func(t *testing.T, kind testserver.Kind) {
		server := testserver.Shared(t, kind)
		url := server.URL(t)
		root := url[strings.LastIndex(url, "/"):]
		survivesWipe(t, url, func(conn *storeurl.Conn) {
			switch kind {
			case testserver.ZooKeeper:
				for _, node := range []string{"/marks/a", "/marks", ""} {
					must(t, conn.ZK.Delete(root+node, -1))
				}
			case testserver.Etcd:
				client, err := clientv3.New(clientv3.Config{Endpoints: []string{server.Addr}, Logger: zap.NewNop()})
				must(t, err)
				defer client.Close()
				_, err = client.Delete(t.Context(), root+"/", clientv3.WithPrefix())
				must(t, err)
			case testserver.Redis:
				redisDo(t, server, "EVAL", "redis.call('SELECT', ARGV[1]) return redis.call('FLUSHDB')", 0, root[1:])
				redisDo(t, server, "SCRIPT", "FLUSH")
			default:
				execute(t, conn.DB, "DROP TABLE firn_marks")
			}
		})
	})
}

func TestRestoredTableIsSeen(t *testing.T) {
	onEach(t, testserver.SQLKinds(), func(t *testing.T, kind testserver.Kind) {
		database := testserver.Shared(t, kind).Database(t)
		open(t, database.URL)
		conn, _ := openLogged(t, database.URL, storeurl.Options{MustExist: true})
		old := put(t, conn.Store, store.Record{Name: "a", Mark: 1})
		execute(t, database.DB, "CREATE TABLE dump AS SELECT * FROM firn_marks")
		latest := put(t, conn.Store, store.Record{Name: "a", Mark: 2, Version: old.Version})

		execute(t, database.DB, "DROP TABLE firn_marks")
		wantEmpty(t, conn.Store, latest)
		if _, err := conn.Store.Put(t.Context(), store.Record{Name: "b"}); !errors.Is(err, sqlstore.ErrNoTable) {
			t.Errorf("with MustExist, creating a record = %v, want ErrNoTable", err)
		}

		execute(t, database.DB, "ALTER TABLE dump RENAME TO firn_marks")
		wantMark(t, conn.Store, "a", 1)
		put(t, conn.Store, old)
	})
}

func TestSQLiteFileDeleted(t *testing.T) {
	for name, remove := range map[string]func(path string) error{
		"file":      os.Remove,
		"folder":    func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"truncated": func(path string) error { return os.Truncate(path, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "data", "firn.db")
			survivesWipe(t, "sqlite:"+path, func(*storeurl.Conn) { must(t, remove(path)) })
		})
	}
}

func TestSQLiteFileReplaced(t *testing.T) {
	for name, replace := range map[string]func(t *testing.T, from, to string){
		"moved over":  func(t *testing.T, from, to string) { must(t, os.Rename(from, to)) },
		"copied over": copyFile,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "firn.db")
			st := open(t, "sqlite:"+path).Store
			old := put(t, st, store.Record{Name: "a", Mark: 1})
			copyFile(t, path, path+".old")
			put(t, st, store.Record{Name: "a", Mark: 2, Version: old.Version})
			replace(t, path+".old", path)

			// The file has now had as many writes as when st last saw it, so SQLite would trust its cached pages.
			other := open(t, "sqlite:"+path).Store
			rec := put(t, other, store.Record{Name: "a", Mark: 3, Version: old.Version})
			wantMark(t, st, "a", 3)
			put(t, st, store.Record{Name: "a", Mark: 4, Version: rec.Version})
			wantMark(t, other, "a", 4)
		})
	}
}
