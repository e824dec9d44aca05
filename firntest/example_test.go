package firntest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/firn/firn"
	"github.com/firn/firn/firntest"
	"github.com/firn/firn/segment"
)

func Example() {
	ctx, ids := context.Background(), firntest.New()
	if err := ids.Define("invoice", segment.Spec{Start: 41, Format: "INV-{n:4}"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ids.NextID(ctx))
	fmt.Println(ids.Key("order").NextID(ctx))
	fmt.Println(ids.NextLabel(ctx, "invoice"))
	ids.Fail(firn.ErrUnavailable)
	fmt.Println(ids.NextID(ctx))
	// Output:
	// 662082630451200000 <nil>
	// 1 <nil>
	// 41 INV-0041 <nil>
	// 0 unavailable
}
