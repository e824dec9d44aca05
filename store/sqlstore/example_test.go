package sqlstore_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/firn/firn/segment"
	"github.com/firn/firn/store/sqlstore"
)

// A counter in a SQLite file. For MySQL, MariaDB or PostgreSQL only sql.Open differs.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "firn")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := sql.Open("sqlite", filepath.Join(dir, "app.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	st, err := sqlstore.New(ctx, db) // creates the table firn_marks
	if err != nil {
		log.Fatal(err)
	}
	alloc, err := segment.New(st)
	if err != nil {
		log.Fatal(err)
	}
	defer alloc.Close()
	if err := alloc.Create(ctx, "order", 1001, segment.DefaultStep); err != nil { // once, in a migration
		log.Fatal(err)
	}
	orders, err := alloc.Key(ctx, "order")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(orders.NextID(ctx))
	// Output: 1001 <nil>
}
