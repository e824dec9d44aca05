package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
)

// TestYoungServerServesFromADistantStore puts a second into every round trip.
func TestYoungServerServesFromADistantStore(t *testing.T) {
	t.Parallel()
	kinds := []testserver.Kind{testserver.Postgres, testserver.Redis}
	if longForm {
		kinds = append(kinds, testserver.MariaDB, testserver.MySQL, testserver.Etcd, testserver.ZooKeeper)
	}
	subtests := map[string]func(*testing.T){}
	for _, kind := range kinds {
		subtests[string(kind)] = func(t *testing.T) {
			store := testserver.Shared(t, kind)
			url := store.URL(t)
			m := newMachine(t)
			m.Must("keys", "create", "order", "--store", url)
			s := m.Serve("--store", strings.Replace(url, store.Addr, testserver.SlowRoute(t, store.Addr, time.Second), 1))
			patiently(t, "the key has its first range", func() bool {
				_, err := s.TryIDs("/v1/segment/order")
				return err == nil
			})
			for end := time.Now().Add(15 * time.Second); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
				for _, route := range []string{"/v1/snowflake", "/v1/segment/order"} {
					if _, err := s.TryIDs(route); err != nil {
						t.Fatalf("%s: %v\n%s", route, err, s.Log())
					}
				}
			}
		}
	}
	sideBySide(t, subtests)
}
