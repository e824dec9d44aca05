package etcdstore_test

import (
	"context"
	"fmt"
	"log"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/store/etcdstore"
)

// Snowflake IDs, with worker numbers kept in etcd.
func Example() {
	ctx := context.Background()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"etcd1:2379", "etcd2:2379", "etcd3:2379"}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	st, err := etcdstore.New(ctx, client, "/firn")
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
