package zkstore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/zkstore"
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

// Reading every node would take longer than a call may.
func TestPageOfADistantStoreEndsShort(t *testing.T) {
	st, conn, root := open(t)
	var creates []any
	for i := range 3000 {
		creates = append(creates, &zk.CreateRequest{Path: fmt.Sprint(root, "/marks/", i), Data: []byte(`{"mark":"1"}`), Acl: zk.WorldACL(zk.PermAll)})
	}
	_, err := st.Put(t.Context(), store.Record{Name: "parent"})
	if err == nil {
		_, err = conn.Multi(creates...)
	}
	if err != nil {
		t.Fatal(err)
	}
	distant, _, err := zk.Connect([]string{testserver.SlowRoute(t, conn.Server(), 150*time.Millisecond)}, 30*time.Second, zk.WithLogInfo(false))
	if err != nil {
		t.Fatal(err)
	}
	defer distant.Close()
	if st, err = zkstore.New(t.Context(), distant, root); err != nil {
		t.Fatal(err)
	}
	if page, next, err := st.Page(t.Context(), store.Query{Limit: 5000}); len(page) == 0 || next <= page[len(page)-1].Name || err != nil {
		t.Errorf("the page has %d records and the cursor %q: %v", len(page), next, err)
	}
}
