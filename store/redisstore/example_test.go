package redisstore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/store/redisstore"
)

// Snowflake IDs, with worker numbers kept in a Redis that syncs every write to disk.
func Example() {
	ctx := context.Background()
	client := redis.NewClient(&redis.Options{Addr: "redis:6379", ContextTimeoutEnabled: true})
	defer client.Close()

	st, err := redisstore.New(ctx, client)
	if err != nil {
		log.Fatal(err)
	}
	gen, err := lease.New(ctx, st)
	if err != nil {
		log.Fatal(err)
	}
	defer gen.Close()
	fmt.Println(gen.NextID(ctx))
}
