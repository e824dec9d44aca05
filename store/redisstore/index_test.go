package redisstore_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/redisstore"
)

const hash, index = "firn:marks", "{firn:marks}:names"

// addBehind adds records as a release that knows of no index does.
func addBehind(t *testing.T, client *redis.Client, prefix string, count int) {
	t.Helper()
	fields := map[string]string{}
	for i := range count {
		fields[fmt.Sprint(prefix, i)] = `{"version":1,"mark":"1"}`
	}
	if err := client.HSet(t.Context(), hash, fields).Err(); err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, st store.Store, name string) {
	t.Helper()
	if _, err := st.Put(t.Context(), store.Record{Name: name}); err != nil {
		t.Fatal(err)
	}
}

func wantWholeHash(t *testing.T, st *redisstore.Store, client *redis.Client) {
	t.Helper()
	var got []string
	for q, more := (store.Query{Limit: 2500}), true; more; more = q.Cursor != "" {
		page, next, err := st.Page(t.Context(), q)
		if q.Cursor = next; err != nil {
			t.Fatal(err)
		}
		for _, rec := range page {
			got = append(got, rec.Name)
		}
	}
	if want := slices.Sorted(slices.Values(client.HKeys(t.Context(), hash).Val())); !slices.Equal(got, want) {
		t.Fatalf("the pages have %d names, and the hash %d", len(got), len(want))
	}
}

// scans counts the client's own scans.
type scans struct{ count int }

func (*scans) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*scans) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (s *scans) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "hscan" {
			s.count++
		}
		return next(ctx, cmd)
	}
}

func TestWritesKeepTheIndexAndAListingScansNothing(t *testing.T) {
	st, client := open(t)
	client.ZAdd(t.Context(), index, redis.Z{Member: "left by a hash that was evicted"})
	addBehind(t, client, "default/key/", 998)
	for i := range 4 {
		create(t, st, fmt.Sprint("default/worker/", i))
	}
	if indexed := client.ZCard(t.Context(), index).Val(); indexed != 1002 {
		t.Fatalf("%d of 1002 names are indexed", indexed)
	}
	addBehind(t, client, "default/key/more", 5000)
	for client.ZCard(t.Context(), index).Val() < 6002 && t.Context().Err() == nil {
		wantWholeHash(t, st, client)
	}
	var seen scans
	client.AddHook(&seen)
	create(t, st, "default/worker/4")
	if workers, err := st.List(t.Context(), "default/worker/"); len(workers) != 5 || err != nil || seen.count > 0 {
		t.Errorf("listed %d workers with %d scans: %v", len(workers), seen.count, err)
	}
}

func TestPagesAreWholeWhateverBefallsTheIndex(t *testing.T) {
	ctx := t.Context()
	st, client := open(t)
	addBehind(t, client, "a", 5000)
	for _, mishap := range []func(){
		func() {},
		func() { addBehind(t, client, "b", 1) },
		func() { client.Del(ctx, index) },
		func() { client.HDel(ctx, hash, "a1", "a2") },
		func() { client.HDel(ctx, hash, "a3"); addBehind(t, client, "c", 1) },
		func() { client.Set(ctx, index, "another program's", 0); create(t, st, "d") },
		func() { client.Del(ctx, index); wantWholeHash(t, st, client); client.Del(ctx, hash) },
		func() { create(t, st, "e") },
	} {
		mishap()
		wantWholeHash(t, st, client)
	}
}

func TestNarrowAccountsDoWithoutTheIndex(t *testing.T) {
	server := testserver.Start(t, testserver.Redis)
	for user, rights := range map[string][]any{"one-key": {"~" + hash, "+@all"}, "no-sets": {"~*", "+@all", "-@sortedset"}} {
		admin := connect(t, server)
		if err := admin.Do(t.Context(), append([]any{"ACL", "SETUSER", user, "on", ">word"}, rights...)...).Err(); err != nil {
			t.Fatal(err)
		}
		client := redis.NewClient(&redis.Options{Addr: server.Addr, DB: admin.Options().DB, Username: user, Password: "word"})
		defer client.Close()
		st, err := redisstore.New(t.Context(), client)
		if err != nil {
			t.Fatal(err)
		}
		addBehind(t, admin, "a", 5000)
		create(t, st, user)
		wantWholeHash(t, st, admin)
		if admin.Exists(t.Context(), index).Val() != 0 || !admin.HExists(t.Context(), hash, user).Val() {
			t.Errorf("account %s has made an index, or no record", user)
		}
	}
}
