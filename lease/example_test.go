package lease_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/store/sqlstore"
)

// Every replica runs this same code, on the database that it already has.
func Example() {
	dir, err := os.MkdirTemp("", "firn")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := sql.Open("sqlite", filepath.Join(dir, "app.db")+"?_pragma=busy_timeout(5000)") // or MySQL, or PostgreSQL
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	ctx := context.Background()

	st, err := sqlstore.New(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	gen, err := lease.New(ctx, st)
	if err != nil {
		log.Fatal(err)
	}
	defer gen.Close()

	ids, err := gen.AppendIDs(ctx, nil, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(ids), "IDs, rising:", ids[0] < ids[1] && ids[1] < ids[2])
	// Output: 3 IDs, rising: true
}
