package segment_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// Short, rising order numbers. A real program passes a store that lasts, such as sqlstore's.
func Example_orderNumber() {
	ctx := context.Background()
	alloc, err := segment.New(new(store.Memory))
	if err != nil {
		log.Fatal(err)
	}
	defer alloc.Close()

	// Create a key once, in a migration or with `firn keys create`. Doing it at
	// every start would restart the numbers if the store were ever emptied.
	if err := alloc.Create(ctx, "order", 10001, segment.DefaultStep); err != nil {
		log.Fatal(err)
	}

	orders, err := alloc.Key(ctx, "order")
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		id, err := orders.NextID(ctx)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("ORD-%d\n", id)
	}

	_, err = alloc.Key(ctx, "odrer")
	fmt.Println(errors.Is(err, firn.ErrUnknownKey))
	// Output:
	// ORD-10001
	// ORD-10002
	// true
}

// A job that runs once takes a block of numbers and leaves no gap behind.
func ExampleWithoutPrefetch() {
	ctx := context.Background()
	alloc, err := segment.New(new(store.Memory), segment.WithoutPrefetch())
	if err != nil {
		log.Fatal(err)
	}
	defer alloc.Close()
	if err := alloc.Create(ctx, "ticket", 1, segment.DefaultStep); err != nil {
		log.Fatal(err)
	}

	tickets, err := alloc.Key(ctx, "ticket")
	if err != nil {
		log.Fatal(err)
	}
	first, err := tickets.NextRange(ctx, 250)
	if err != nil {
		log.Fatal(err)
	}
	keys, err := alloc.List(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("took %d to %d; the mark is %d\n", first, first+249, keys[0].Mark)
	// Output: took 1 to 250; the mark is 251
}

// Invoice numbers in strict order, with a label for people. Add a Period for numbers that restart each day or year.
func ExampleAllocator_Define() {
	ctx := context.Background()
	alloc, err := segment.New(new(store.Memory))
	if err != nil {
		log.Fatal(err)
	}
	defer alloc.Close()
	if err := alloc.Define(ctx, "invoice", segment.Spec{Ordered: true, Format: "INV-{n:6}"}); err != nil {
		log.Fatal(err)
	}

	invoices, err := alloc.Key(ctx, "invoice")
	if err != nil {
		log.Fatal(err)
	}
	id, err := invoices.NextID(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(invoices.Label(id))
	fmt.Println(invoices.ParseLabel("inv-000042"))
	// Output:
	// INV-000001 <nil>
	// 42 <nil>
}
