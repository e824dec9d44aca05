package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// A mishap is a way in which a real database loses writes that it has
// acknowledged. The database goes on answering, so the loss is the only fault.
type mishap struct {
	newStore func() (url string)
	begin    func() // what is written from now on will be lost
	strike   func()
	wipes    bool // it loses what was written before, too
}

// withoutPersistence are the settings of a Redis that keeps nothing on disk.
var withoutPersistence = []string{"--appendonly", "no"}

func postgresFailover(t *testing.T) mishap {
	return sqlFailover(t, testserver.StartPrimary(t, testserver.Postgres))
}

func mysqlFailover(t *testing.T) mishap {
	return sqlFailover(t, testserver.StartPrimary(t, testserver.MySQL))
}

// sqlFailover promotes a replica that has been cut off, and moves the clients' address to it.
func sqlFailover(t *testing.T, primary *testserver.Server, replicaSettings ...string) mishap {
	address, replication := testserver.NewProxy(t, primary.Addr), testserver.NewProxy(t, primary.Addr)
	replica := primary.StartReplica(t, replication.Addr, replicaSettings...)
	return mishap{
		newStore: func() string { return address.Route(primary.URL(t)) },
		begin: func() {
			primary.AwaitReplica(t, replica)
			replication.Cut()
		},
		strike: func() {
			replica.Promote(t)
			address.Redirect(replica.Addr)
			primary.Kill()
		},
	}
}

// semiSyncFailover is that of a MariaDB which would wait for its replica for
// good, while a watchdog ends every waiting write with KILL QUERY.
func semiSyncFailover(t *testing.T) mishap {
	primary := testserver.StartPrimary(t, testserver.MariaDB)
	admin := primary.Database(t).DB
	failover := sqlFailover(t, primary, "--rpl-semi-sync-slave-enabled")
	var (
		watchdog sync.WaitGroup
		kills    atomic.Int64
	)
	t.Cleanup(watchdog.Wait)
	return mishap{
		newStore: failover.newStore,
		begin: func() {
			if _, err := admin.Exec("SET GLOBAL rpl_semi_sync_master_timeout = 1000000000, rpl_semi_sync_master_enabled = 1"); err != nil {
				t.Fatal(err)
			}
			failover.begin()
			watchdog.Go(func() {
				for ; primary.Running() && t.Context().Err() == nil; time.Sleep(2 * time.Millisecond) {
					var waiting string
					const query = "SELECT GROUP_CONCAT(query_id) FROM information_schema.processlist WHERE state LIKE 'Waiting for semi-sync%'"
					if admin.QueryRow(query).Scan(&waiting) != nil {
						continue
					}
					for id := range strings.SplitSeq(waiting, ",") {
						if _, err := admin.Exec("KILL QUERY ID " + id); err == nil {
							kills.Add(1)
						}
					}
				}
			})
		},
		strike: func() {
			if failover.strike(); kills.Load() == 0 {
				t.Fatal("no write waited for the replica")
			}
		},
	}
}

const sentinelMaster = "ids"

// sentinelFailover has Sentinel promote a replica that hears nothing. For a moment both take writes.
func sentinelFailover(t *testing.T) mishap {
	master := testserver.StartPrimary(t, testserver.Redis, "--repl-timeout", "3600")
	replication := testserver.NewProxy(t, master.Addr)
	replica := master.StartReplica(t, replication.Addr, "--repl-timeout", "3600")
	sentinel := testserver.StartSentinel(t, sentinelMaster, master)
	return mishap{
		newStore: func() string {
			return strings.Replace(master.URL(t), master.Addr, sentinel.Addr, 1) + "?sentinel=" + sentinelMaster
		},
		begin: func() {
			master.AwaitReplica(t, replica)
			replication.Blackhole()
		},
		strike: func() {
			sentinel.FailOver(t, sentinelMaster, replica)
			master.Kill()
		},
	}
}

// restoredDump loads the output of pg_dump over databases that are in use.
func restoredDump(t *testing.T) mishap {
	run := func(input, program string, args ...string) string {
		var complaint strings.Builder
		cmd := exec.Command(testserver.Program(t, program), args...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v: %s", program, err, &complaint)
		}
		return string(out)
	}
	dumps := map[string]string{}
	return mishap{
		newStore: func() string {
			url := testserver.Shared(t, testserver.Postgres).URL(t)
			dumps[url] = ""
			return url
		},
		begin: func() {
			for url := range dumps {
				dumps[url] = run("", "pg_dump", "--clean", url)
			}
		},
		strike: func() {
			for url, dump := range dumps {
				run(dump, "psql", "--no-psqlrc", "--single-transaction", "-v", "ON_ERROR_STOP=1", "-f", "-", url)
			}
		},
	}
}

// flushAll wipes a Redis that has the settings.
func flushAll(settings ...string) func(*testing.T) mishap {
	return func(t *testing.T) mishap {
		node := testserver.Start(t, testserver.Redis, settings...)
		return mishap{
			newStore: func() string { return node.URL(t) },
			wipes:    true,
			begin:    func() {},
			strike: func() {
				admin := redis.NewClient(&redis.Options{Addr: node.Addr, ReadTimeout: patience})
				defer admin.Close()
				if err := admin.FlushAll(t.Context()).Err(); err != nil {
					t.Fatal(err)
				}
			},
		}
	}
}

// A canary proves a loss. It is a record that no server repairs, written once a
// mishap has begun. A store that has lost it has lost every later write too.
type canary struct {
	t        testing.TB
	store    store.Store
	name     string
	versions map[string]int64 // of the other records, just after its write
}

func plantCanary(t testing.TB, st store.Store) *canary {
	t.Helper()
	c := &canary{t: t, store: st}
	patiently(t, "the store acknowledges the canary", func() bool {
		c.name = fmt.Sprint("canary-", time.Now().UnixNano())
		_, err := st.Put(t.Context(), store.Record{Name: c.name, Mark: 1})
		return err == nil
	})
	c.versions = map[string]int64{}
	for name, rec := range listRecords(t, st) {
		c.versions[name] = rec.Version
	}
	return c
}

// laterWrites counts the writes since the canary's, and requires one for each of the keys.
func (c *canary) laterWrites(keys []string) (writes int64) {
	c.t.Helper()
	records := listRecords(c.t, c.store)
	for _, key := range keys {
		if name := keyRecord(key); records[name].Version <= c.versions[name] {
			c.t.Fatalf("key %s has no write to lose", key)
		}
	}
	for name, rec := range records {
		writes += rec.Version - c.versions[name]
	}
	return writes
}

func (c *canary) requireLost() {
	c.t.Helper()
	var err error
	patiently(c.t, "the store answers", func() bool {
		_, err = c.store.Get(c.t.Context(), c.name)
		return err == nil || errors.Is(err, store.ErrNotFound)
	})
	if err == nil {
		c.t.Fatal("the store has lost nothing, so the test shows nothing")
	}
}

func keyRecord(key string) string { return "default/key/" + key }

// listRecords returns the records of the default namespace by name.
func listRecords(t testing.TB, st store.Store) map[string]store.Record {
	t.Helper()
	records := map[string]store.Record{}
	patiently(t, "the store lists its records", func() bool {
		listed, err := st.List(t.Context(), "default/")
		for _, rec := range listed {
			records[rec.Name] = rec
		}
		return err == nil
	})
	return records
}
