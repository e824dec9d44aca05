package zkstore_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/store/zkstore"
)

// Snowflake IDs, with worker numbers kept in ZooKeeper.
func Example() {
	ctx := context.Background()
	conn, _, err := zk.Connect([]string{"zk1:2181", "zk2:2181", "zk3:2181"}, 6*time.Second)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	st, err := zkstore.New(ctx, conn, "/firn")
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
