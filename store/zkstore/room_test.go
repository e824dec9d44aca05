package zkstore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn"
	"github.com/firn/firn/store"
)

func TestFullStoreHasNoRoomButTakesWrites(t *testing.T) {
	st, conn, root := open(t)
	putWithRoom := func(name string, want error) (refusal string) {
		t.Helper()
		room := st.CheckRoom(t.Context())
		if _, err := st.Put(t.Context(), store.Record{Name: name}); err != nil || !errors.Is(room, want) {
			t.Fatalf("before %q, CheckRoom = %v, want %v; Put = %v", name, room, want, err)
		}
		return fmt.Sprint(room)
	}
	putWithRoom("first", nil)
	var creates []any
	for i := range 20_000 - 2 {
		creates = append(creates, &zk.CreateRequest{Path: fmt.Sprint(root, "/marks/", i), Data: []byte(`{"mark":"1"}`), Acl: zk.WorldACL(zk.PermAll)})
	}
	for batch := range slices.Chunk(creates, 1000) {
		if _, err := conn.Multi(batch...); err != nil {
			t.Fatal(err)
		}
	}
	putWithRoom("last", nil)
	if text := putWithRoom("beyond", firn.ErrExhausted); !strings.Contains(text, "20000") || !strings.Contains(text, "firn store move") {
		t.Errorf("the error names no limit or no cure: %s", text)
	}
	if page, next, err := st.Page(t.Context(), store.Query{Limit: 10}); len(page) != 10 || next == "" || err != nil {
		t.Errorf("a page of the full store has %d records and cursor %q: %v", len(page), next, err)
	}
}
