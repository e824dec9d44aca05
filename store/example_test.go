package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/firn/firn/store"
)

// Of two writers that read the same version, only the first moves the mark.
func Example() {
	ctx := context.Background()
	st := new(store.Memory)
	if _, err := st.Put(ctx, store.Record{Name: "tickets", Mark: 1}); err != nil { // version 0 creates
		log.Fatal(err)
	}

	rec, err := st.Get(ctx, "tickets")
	if err != nil {
		log.Fatal(err)
	}
	rec.Mark += 100
	_, err = st.Put(ctx, rec)
	fmt.Println("the first writer has 1 to 100:", err == nil)
	_, err = st.Put(ctx, rec)
	fmt.Println("the second must read again:", errors.Is(err, store.ErrConflict))
	// Output:
	// the first writer has 1 to 100: true
	// the second must read again: true
}

// One store of a mirror is wiped, and the mark is still there.
func ExampleMirror() {
	ctx := context.Background()
	first, second := new(store.Memory), new(store.Memory) // in a program, two independent databases
	if _, err := store.Mirror(first, second).Put(ctx, store.Record{Name: "tickets", Mark: 101}); err != nil {
		log.Fatal(err)
	}

	first = new(store.Memory)
	st := store.Mirror(first, second)
	rec, err := st.Get(ctx, "tickets")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the next range starts at", rec.Mark)

	rec.Mark += 100
	if _, err := st.Put(ctx, rec); err != nil {
		log.Fatal(err)
	}
	rec, err = first.Get(ctx, "tickets")
	fmt.Println("the write has repaired the wiped store:", rec.Mark, err)
	// Output:
	// the next range starts at 101
	// the write has repaired the wiped store: 201 <nil>
}
