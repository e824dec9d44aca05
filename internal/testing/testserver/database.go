package testserver

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite"
)

var storesMade atomic.Int64

// URL returns the URL of a new, empty store on the server: a database of its
// own, or a path of its own. The account is the administrator's, with no password.
func (s *Server) URL(t testing.TB) string {
	t.Helper()
	switch s.Kind {
	case ZooKeeper, Etcd:
		return pathURL(s.Kind, s.Addr)
	case Redis:
		return fmt.Sprintf("redis://%s/%d", s.Addr, storesMade.Add(1)%1024)
	default:
		return s.Database(t).URL
	}
}

func pathURL(kind Kind, hosts string) string {
	scheme := "etcd"
	if kind == ZooKeeper {
		scheme = "zk"
	}
	return fmt.Sprintf("%s://%s/test%d", scheme, hosts, storesMade.Add(1))
}

// A Database is a new, empty SQL database.
type Database struct {
	DB   *sql.DB // closed when the test ends
	Name string  // for SQLite, the file's path
	URL  string  // as a store URL

	Driver, DSN string // for sql.Open
}

// Database creates a database on a server of one of the [SQLKinds].
func (s *Server) Database(t testing.TB) Database {
	t.Helper()
	d := Database{Name: fmt.Sprintf("test%d", storesMade.Add(1))}
	switch s.Kind {
	case SQLite:
		d.Name = filepath.Join(t.TempDir(), "firn.db")
		d.URL = "sqlite:" + d.Name
	case Postgres:
		d.URL = fmt.Sprintf("postgres://postgres@%s/%s", s.Addr, d.Name)
	case MySQL, MariaDB:
		d.URL = fmt.Sprintf("mysql://root@%s/%s", s.Addr, d.Name)
	default:
		t.Fatalf("%s is not an SQL database", s.Kind)
	}
	if s.Kind != SQLite {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := s.admin(ctx, "CREATE DATABASE "+d.Name); err != nil {
			t.Fatal(err)
		}
	}
	d.Driver, d.DSN = s.dataSource(d.Name)
	var err error
	if d.DB, err = sql.Open(d.Driver, d.DSN); err != nil {
		t.Fatal(err)
	}
	d.DB.SetMaxOpenConns(32)
	d.DB.SetMaxIdleConns(32)
	t.Cleanup(func() { d.DB.Close() })
	return d
}

func (s *Server) dataSource(database string) (driver, dsn string) {
	switch s.Kind {
	case SQLite:
		return "sqlite", database + "?_pragma=busy_timeout(30000)&_txlock=immediate"
	case Postgres:
		return "pgx", fmt.Sprintf("postgres://postgres@%s/%s?sslmode=disable", s.Addr, database)
	default:
		return "mysql", fmt.Sprintf("root@tcp(%s)/%s", s.Addr, database)
	}
}

// admin runs one statement outside any test's database.
func (s *Server) admin(ctx context.Context, statement string) error {
	database := ""
	if s.Kind == Postgres {
		database = "postgres"
	}
	db, err := sql.Open(s.dataSource(database))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}
