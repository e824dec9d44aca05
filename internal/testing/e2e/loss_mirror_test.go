package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// The long form repeats each mishap until it has checked this many IDs: over a billion in all.
const longFormMirrorIDs = 170_000_000

func sharedServer(kind testserver.Kind) func(*testing.T) *testserver.Server {
	return func(t *testing.T) *testserver.Server { return testserver.Shared(t, kind) }
}

func volatileRedis(t *testing.T) *testserver.Server {
	return testserver.Start(t, testserver.Redis, withoutPersistence...)
}

// TestMirrorOutlivesLostWrites makes one store of a mirror lose writes under load, and does nothing about it.
func TestMirrorOutlivesLostWrites(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		mishap func(*testing.T) mishap
		other  func(*testing.T) *testserver.Server
	}{
		{"postgres standby", postgresFailover, volatileRedis},
		{"mysql replica", mysqlFailover, volatileRedis},
		{"mariadb semi-sync", semiSyncFailover, volatileRedis},
		{"redis sentinel", sentinelFailover, sharedServer(testserver.Postgres)},
		{"restored dump", restoredDump, sharedServer(testserver.Etcd)},
		{"flushall", flushAll(withoutPersistence...), sharedServer(testserver.Postgres)},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var ids, lostWrites int64
			rounds := 0
			for rounds == 0 || longForm && !t.Failed() && ids < longFormMirrorIDs {
				rounds++
				before := ids
				t.Run(fmt.Sprint("round ", rounds), func(t *testing.T) {
					for _, v := range loseWritesOfMirrors(t, c.mishap(t), c.other(t)) {
						ids, lostWrites = ids+v.tally.count(), lostWrites+v.lostWrites
					}
				})
				if ids == before {
					return // skipped, or failed early
				}
			}
			t.Logf("%d IDs checked; at least %d acknowledged writes lost; rounds: %d", ids, lostWrites, rounds)
		})
	}
}

func loseWritesOfMirrors(t *testing.T, m mishap, other *testserver.Server) []*victim {
	keeping, lossMetric := map[*victim]store.Store{}, map[*victim]string{}
	mirrored := func(name string, losingSide int) *victim {
		var urls [2]string
		urls[losingSide], urls[1-losingSide] = m.newStore(), other.URL(t)
		stores := [2]store.Store{openStore(t, urls[0]), openStore(t, urls[1])}
		v := &victim{site: newSite(t, name, "FIRN_STORE="+urls[0], "FIRN_MIRROR="+urls[1]), losing: stores[losingSide]}
		if longForm {
			v.batch = 5000
		}
		createKeys(t, store.Mirror(stores[0], stores[1]), 1, victimsKeys)
		v.Must("store", "sync")
		keeping[v] = stores[1-losingSide]
		lossMetric[v] = fmt.Sprintf("firn_mirror_losses_total{store=%q}", []string{"main", "mirror"}[losingSide])
		return v
	}
	victims := []*victim{mirrored("the store loses", 0), mirrored("the mirror loses", 1), mirrored("the store loses while no server runs", 0)}
	victims[2].stopped = true

	suffer(m, victims...)
	for _, v := range victims {
		v.restartAndAdd()
	}
	for _, v := range victims {
		v.canary.requireLost()
		v.awaitService()
		patiently(t, v.name+": a server logs the loss and counts it", func() bool {
			return slices.ContainsFunc(v.running(), func(b *busyServer) bool {
				return strings.Contains(b.Log(), logMirrorLoss) && scrapedValue(t, b.Get("/metrics").Body, lossMetric[v]) > 0
			})
		})
		awaitSameMarks(t, v.losing, keeping[v])
		v.awaitService()
	}
	for _, v := range victims {
		v.requireUnharmed()
	}
	return victims
}

// awaitSameMarks waits until every record has been seen with the same mark in both stores.
// Under load that need never hold for all of them at once.
func awaitSameMarks(t *testing.T, behind, ahead store.Store) {
	t.Helper()
	differing := listRecords(t, ahead)
	defer func() {
		if len(differing) > 0 {
			t.Logf("these differ: %v", differing)
		}
	}()
	patiently(t, "both stores have the same marks", func() bool {
		a, b := listRecords(t, behind), listRecords(t, ahead)
		maps.DeleteFunc(differing, func(name string, _ store.Record) bool { return a[name].Version > 0 && a[name].Mark == b[name].Mark })
		return len(differing) == 0
	})
}
