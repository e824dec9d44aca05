package zkstore_test

import (
	"crypto/rand"
	"errors"
	"io"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/storetest"
	"github.com/firn/firn/store/zkstore"
)

func open(t *testing.T) (st *zkstore.Store, conn *zk.Conn, root string) {
	t.Helper()
	addr := testserver.Shared(t, testserver.ZooKeeper).Addr
	conn, _, err := zk.Connect([]string{addr}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	root = "/nested/" + rand.Text()
	if st, err = zkstore.New(t.Context(), conn, root); err != nil {
		t.Fatal(err)
	}
	return st, conn, root
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		st, _, _ := open(t)
		return st
	})
}

func TestStoredFormat(t *testing.T) {
	st, conn, root := open(t)
	rec := store.Record{Name: "default/key/order", Mark: 1001, Attrs: map[string]string{"step": "1000"}}
	if _, err := st.Put(t.Context(), rec); err != nil {
		t.Fatal(err)
	}
	node := root + "/marks/default%2Fkey%2Forder"
	data, stat, err := conn.Get(node)
	if err != nil || string(data) != `{"mark":"1001","attrs":{"step":"1000"}}` || stat.EphemeralOwner != 0 {
		t.Fatalf("%s holds %s, %+v, %v", node, data, stat, err)
	}

	if _, err := conn.Set(node, []byte("{}"), stat.Version); err != nil {
		t.Fatal(err)
	}
	if got, err := st.Get(t.Context(), rec.Name); err == nil || !strings.Contains(err.Error(), rec.Name) {
		t.Errorf("a node without a mark reads as %+v, %v", got, err)
	}
}

func TestRelativeRootIsRefused(t *testing.T) {
	if _, err := zkstore.New(t.Context(), nil, "firn"); !errors.Is(err, firn.ErrInvalid) {
		t.Errorf("New = %v, want ErrInvalid", err)
	}
}
