package redisstore_test

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/redisstore"
	"github.com/firn/firn/store/storetest"
)

func connect(t *testing.T, server *testserver.Server) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(server.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func open(t *testing.T) (*redisstore.Store, *redis.Client) {
	t.Helper()
	client := connect(t, testserver.Shared(t, testserver.Redis))
	st, err := redisstore.New(t.Context(), client)
	if err != nil {
		t.Fatal(err)
	}
	return st, client
}

func TestContract(t *testing.T) {
	t.Setenv("FIRNTEST_RECORDS", "10000") // several pages of a scan
	storetest.Run(t, func(t *testing.T) store.Store {
		st, _ := open(t)
		return st
	})
}

func TestStoredFormat(t *testing.T) {
	st, client := open(t)
	rec := store.Record{Name: "default/key/order", Mark: 1001, Attrs: map[string]string{"step": "1000"}}
	if _, err := st.Put(t.Context(), rec); err != nil {
		t.Fatal(err)
	}
	if got := client.HGet(t.Context(), "firn:marks", rec.Name).Val(); got != `{"version":1,"mark":"1001","attrs":{"step":"1000"}}` {
		t.Errorf("the field holds %s", got)
	}
	if keys := client.Keys(t.Context(), "*").Val(); !slices.Equal(keys, []string{"firn:marks"}) {
		t.Errorf("the database has keys %q", keys)
	}

	client.HSet(t.Context(), "firn:marks", rec.Name, "5")
	if _, err := st.Put(t.Context(), rec); !errors.Is(err, store.ErrConflict) {
		t.Errorf("creating over a damaged record = %v, want ErrConflict", err)
	}
	if _, err := st.List(t.Context(), ""); err == nil || !strings.Contains(err.Error(), rec.Name) {
		t.Errorf("listing a damaged record = %v", err)
	}
}

func TestWeakSettingsAreRefusedUnlessAllowed(t *testing.T) {
	for cause, settings := range map[string][]string{
		`appendonly yes (now "no")`:                        {"--appendonly", "no"},
		`appendfsync always (now "everysec")`:              {"--appendfsync", "everysec"},
		`no-appendfsync-on-rewrite no (now "yes")`:         {"--no-appendfsync-on-rewrite", "yes"},
		`maxmemory-policy noeviction (now "allkeys-lru")`:  {"--maxmemory-policy", "allkeys-lru"},
		"refuses CONFIG GET (ERR unknown command 'config'": {"--rename-command", "CONFIG", ""},
		"refuses CONFIG GET (NOPERM":                       {"--user", "default", "on", "nopass", "~*", "+@all", "-config"},
	} {
		client := connect(t, testserver.Start(t, testserver.Redis, settings...))
		if _, err := redisstore.New(t.Context(), client); !errors.Is(err, redisstore.ErrNotDurable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("with %q, New = %v, want ErrNotDurable naming %s", settings, err, cause)
		}
		var log bytes.Buffer
		_, err := redisstore.New(t.Context(), client, redisstore.AllowLostWrites(), redisstore.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		if err != nil || !strings.Contains(log.String(), "level=WARN") {
			t.Errorf("with %q allowed, New = %v and logs %q", settings, err, &log)
		}
	}
}
