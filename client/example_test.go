package client_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/firn/firn/client"
	"github.com/firn/firn/store/sqlstore"
)

// The servers run `firn serve`, and have the key "order".
func Example() {
	ctx := context.Background()
	ids, err := client.New([]string{"firn1:7442", "firn2:7442"})
	if err != nil {
		log.Fatal(err)
	}
	defer ids.Close()

	snowflakes, err := ids.AppendIDs(ctx, nil, 3)
	if err != nil {
		log.Fatal(err)
	}
	order, err := ids.Key("order").NextID(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snowflakes, order)
}

// The client finds the servers in their store, and issues a key's IDs from memory.
func ExampleDiscover() {
	ctx := context.Background()
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	st, err := sqlstore.New(ctx, db, sqlstore.WithoutCreating())
	if err != nil {
		log.Fatal(err)
	}

	ids, err := client.Discover(ctx, st)
	if err != nil {
		log.Fatal(err)
	}
	defer ids.Close()

	orders, err := ids.LocalKey("order")
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		id, err := orders.NextID(ctx) // only the first waits for a server
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(id)
	}
}
