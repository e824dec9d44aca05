package client_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/grpcapi"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func Example() {
	ctx := context.Background()
	address, _, stop := exampleServer() // stands for `firn serve`, with the key "order"
	defer stop()

	ids, err := client.New([]string{address})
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
	fmt.Println(len(snowflakes), "snowflake IDs, and order", order)
	// Output: 3 snowflake IDs, and order 1001
}

func ExampleDiscover() {
	ctx := context.Background()
	_, st, stop := exampleServer() // st stands for the servers' store
	defer stop()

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
	// Output:
	// 1001
	// 1002
}

func exampleServer() (address string, st store.Store, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	address, st = listener.Addr().String(), new(store.Memory)
	svc, err := service.Open(context.Background(), service.Options{
		Stores: &stores.Set{Config: &config.Config{Namespace: "default"}, Logger: rpctest.Discard, Workers: st, Keys: st}, Address: address,
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := svc.CreateKey("order", 1001, segment.DefaultStep); err != nil {
		log.Fatal(err)
	}
	server := grpcapi.New(svc, rpctest.Discard)
	go func() { _ = server.Serve(listener) }()
	return address, st, func() {
		rpctest.Abort(server)
		svc.Close()
	}
}
