package storeurl_test

import (
	"testing"

	"github.com/firn/firn/internal/storeurl"
	"github.com/firn/firn/internal/testserver"
	"github.com/firn/firn/store"
)

func TestOpen(t *testing.T) {
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			conn, err := storeurl.Open(t.Context(), testserver.Shared(t, kind).URL(t), nil)
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			v, err := conn.Store.Put(t.Context(), store.Record{Name: "a/b", Mark: 7})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := conn.Store.Put(t.Context(), store.Record{Name: "a/b", Mark: 8, Version: v}); err != nil {
				t.Fatal(err)
			}
			if found, err := conn.Store.List(t.Context(), "a/"); err != nil || len(found) != 1 || found[0].Mark != 8 {
				t.Fatalf("List = %v, %v", found, err)
			}
		})
	}
}
