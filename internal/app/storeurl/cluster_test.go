package storeurl_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// wantSteady waits until calls succeed often enough in a row to have met every server.
func wantSteady(t *testing.T, st store.Store) {
	t.Helper()
	eventually(t, func() error {
		for i := range 4 {
			name := rand.Text()
			_, err := st.Put(t.Context(), store.Record{Name: name})
			if err == nil {
				_, err = st.Get(t.Context(), name)
			}
			if err != nil {
				return fmt.Errorf("round %d: %w", i, err)
			}
		}
		return nil
	})
}

func memberLoss(kind testserver.Kind) func(*testing.T) {
	return func(t *testing.T) {
		cluster := testserver.StartCluster(t, kind)
		url := cluster.URL()
		st := open(t, url).Store
		name := write(t, st)
		leader := cluster.Leader(t)
		leader.Kill()
		write(t, st)
		wantKept(t, st, name)
		leader.Restart(t)

		follower := cluster.Nodes[(slices.Index(cluster.Nodes, cluster.Leader(t))+1)%3]
		route := testserver.NewProxy(t, follower.Addr)
		stores := []store.Store{st}
		for range 3 { // a ZooKeeper client picks one member
			stores = append(stores, open(t, route.Route(url)).Store)
			wantSteady(t, stores[len(stores)-1])
		}
		// The follower goes on answering the first store, and is silent to the others.
		cluster.CutOff(follower)
		route.Blackhole()
		tests := map[string]func(*testing.T){
			"start beside a lone member":   func(t *testing.T) { wantSteady(t, open(t, url).Store) },
			"start beside a silent member": func(t *testing.T) { wantSteady(t, open(t, route.Route(url)).Store) },
			"the lone member is alone": func(t *testing.T) {
				eventually(t, func() error {
					if _, err := tryOpen(t, url[:strings.Index(url, "//")+2]+follower.Addr); err == nil {
						return fmt.Errorf("%s still serves", follower.Addr)
					}
					return nil
				})
			},
		}
		for i, st := range stores {
			tests[fmt.Sprint("running ", i)] = func(t *testing.T) { wantSteady(t, st) }
		}
		atOnce(t, tests)
	}
}

func TestSilentPostgresHostCostsOneCall(t *testing.T) {
	t.Parallel()
	server := testserver.Shared(t, testserver.Postgres)
	first := testserver.NewProxy(t, server.Addr)
	url := strings.Replace(server.URL(t), server.Addr, first.Addr+","+server.Addr, 1) + "?connect_timeout=60"
	conn := open(t, url)
	var warming sync.WaitGroup
	for range 8 {
		warming.Go(func() { _, _ = conn.DB.ExecContext(t.Context(), "SELECT pg_sleep(0.3)") })
	}
	warming.Wait()
	first.Blackhole()
	atOnce(t, map[string]func(*testing.T){
		"start": func(t *testing.T) { wantSteady(t, open(t, url).Store) },
		"running": func(t *testing.T) {
			failures := 0
			eventually(t, func() error {
				_, err := conn.Store.Put(t.Context(), store.Record{Name: rand.Text()})
				if err != nil {
					failures++
				}
				return err
			})
			if failures > 4 { // one, and some for a busy machine
				t.Errorf("%d calls failed: each idle connection had to time out by itself", failures)
			}
			wantSteady(t, conn.Store)
		},
	})
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := testserver.Shared(t, testserver.Postgres)
	url := strings.Replace(server.URL(t), server.Addr, server.StartPgBouncer(t, 2), 1)
	var processes sync.WaitGroup
	for _, params := range []string{"", "?schema=public&pgbouncer=true", "?default_query_exec_mode=cache_statement"} {
		st := open(t, url+params).Store
		processes.Go(func() { wantSteady(t, st) })
	}
	processes.Wait()
	wantRefusal(t, url+"?search_path=ids", "ALTER ROLE")
}
