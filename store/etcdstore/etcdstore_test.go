package etcdstore_test

import (
	"crypto/rand"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/etcdstore"
	"github.com/firn/firn/store/storetest"
)

func open(t *testing.T) (st *etcdstore.Store, client *clientv3.Client, root string) {
	t.Helper()
	addr := testserver.Shared(t, testserver.Etcd).Addr
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{addr}, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	root = "/" + rand.Text()
	if st, err = etcdstore.New(t.Context(), client, root); err != nil {
		t.Fatal(err)
	}
	return st, client, root
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		st, _, _ := open(t)
		return st
	})
}

func TestStoredFormat(t *testing.T) {
	st, client, root := open(t)
	rec := store.Record{Name: "default/key/order", Mark: 1001, Attrs: map[string]string{"step": "1000"}}
	if _, err := st.Put(t.Context(), rec); err != nil {
		t.Fatal(err)
	}
	reply, err := client.Get(t.Context(), root+"/marks/default/key/order")
	if err != nil {
		t.Fatal(err)
	}
	if kvs := reply.Kvs; len(kvs) != 1 || string(kvs[0].Value) != `{"mark":"1001","attrs":{"step":"1000"}}` || kvs[0].Lease != 0 {
		t.Errorf("etcd holds %v", kvs)
	}
}
