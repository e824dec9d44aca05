package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/shop"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// Each kind of store is moved from, recovered, mirrored, dropped and kept.
func TestEveryKindOfKeyThroughTheStoreCommands(t *testing.T) {
	t.Parallel()
	kinds := testserver.Kinds()
	var running sync.WaitGroup // all at once, since the commands mostly wait
	for i, kind := range kinds {
		running.Go(func() {
			t.Run(string(kind), func(t *testing.T) { throughStoreCommands(t, slices.Concat(kinds[i:], kinds)) })
		})
	}
	running.Wait()
}

func throughStoreCommands(t *testing.T, kinds []testserver.Kind) {
	var (
		urls   [3]string
		opened [3]store.Store
	)
	for n := range urls {
		urls[n] = testserver.Shared(t, kinds[n]).URL(t)
		opened[n] = openStore(t, urls[n])
	}
	all := shop.Open(t, opened[0])
	old := newMachine(t, "FIRN_STORE="+urls[0])
	old.Must("store", "move", "--to", urls[1])
	all.Trade(opened[1])
	all.WantLeft(opened[0])
	for _, key := range []string{"ticket:first", "bill/first", "dated", "revived", "ticket:new"} {
		requireRefused(old.Released(), []string{"next", "--key", key})
	}

	m := old.With("FIRN_STORE=" + urls[1])
	requireContains(t, m.Must("store", "recover", "--by", "1000"), "Raised 11 keys, 3 families and 0 workers")
	all.Trade(opened[1])
	if id := parseIDs(t, m.Must("next", "--key", "ticket:after"))[0]; id != 1100 {
		t.Errorf("a family that started at 100 now starts at %d", id)
	}

	requireContains(t, m.Must("store", "sync", "--mirror", urls[2]), "is up to date in both stores")
	all.Trade(store.Mirror(opened[1], opened[2]))
	requireContains(t, m.Must("store", "unmirror", "--mirror", urls[2], "--keep", "mirror"), "is fenced")
	all.Trade(opened[2])
	all.WantLeft(opened[1])
}

func TestDatedKeysOutliveTheStoreThatHadTheClock(t *testing.T) {
	t.Parallel()
	server := testserver.Shared(t, testserver.Postgres)
	first, proxy := server.URL(t), testserver.NewProxy(t, server.Addr)
	addKey(t, allocatorOn(t, openStore(t, first)), "order", segment.Spec{Period: "day", Ordered: true})
	m := newMachine(t, "FIRN_STORE="+proxy.Route(first), "FIRN_MIRROR="+testserver.Shared(t, testserver.SQLite).URL(t))
	m.Must("store", "sync")
	s := m.Serve()
	before := s.IDs("/v1/segment/order")[0]

	proxy.Cut()
	m.Must("store", "unmirror", "--keep", "mirror")
	awaitLogged(t, s, "the space is no longer mirrored")
	time.Sleep(time.Second) // past the life of any reading of the old clock
	eventually(t, "the key goes on", func() bool {
		ids, err := s.TryIDs("/v1/segment/order")
		return err == nil && ids[0] > before
	})
}

func TestFullZooKeeperRefusesOnlyNewKeysOfFamilies(t *testing.T) {
	t.Parallel()
	zooKeeper := testserver.Shared(t, testserver.ZooKeeper)
	url := zooKeeper.URL(t)
	conn, err := storeurl.Open(t.Context(), url, silent)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	addKey(t, allocatorOn(t, conn.Store), "t:", segment.Spec{Family: true})
	m := newMachine(t, "FIRN_STORE="+url)
	m.Must("next", "--key", "t:old")
	var creates []any
	for i := range 20_000 {
		path := fmt.Sprint(url[strings.LastIndex(url, "/"):], "/marks/default%2Fkey%2Ft:", i)
		creates = append(creates, &zk.CreateRequest{Path: path, Data: []byte(`{"mark":"1"}`), Acl: zk.WorldACL(zk.PermAll)})
	}
	for batch := range slices.Chunk(creates, 1000) {
		if _, err := conn.ZK.Multi(batch...); err != nil {
			t.Fatal(err)
		}
	}

	s := m.Serve()
	if got := s.Get("/v1/segment/t:new"); got.Status == http.StatusOK || !strings.Contains(got.Body, "once it has 20000") {
		t.Errorf("a new key gave %v", got)
	}
	s.IDs("/v1/segment/t:old")
	s.IDs("/v1/snowflake")
	m.Must("keys", "create", "order")

	requireRefused(m, []string{"store", "move", "--to", zooKeeper.URL(t)}, firn.ErrExhausted.Error(), "at most 20000 records")
	m.Must(orderArgs...) // nothing was fenced
}
