package e2e

import (
	"fmt"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/storetest"
)

// TestMirrorIsAStore covers the pairs that other tests here use, and in the long form every pair in both orders.
func TestMirrorIsAStore(t *testing.T) {
	t.Parallel()
	pairs := [][2]testserver.Kind{
		{testserver.Postgres, testserver.Redis},
		{testserver.Redis, testserver.MySQL},
		{testserver.MariaDB, testserver.Redis},
		{testserver.Etcd, testserver.Postgres},
		{testserver.SQLite, testserver.Postgres},
	}
	if longForm {
		pairs = nil
		for _, first := range testserver.Kinds() {
			for _, second := range testserver.Kinds() {
				pairs = append(pairs, [2]testserver.Kind{first, second})
			}
		}
	}
	for _, pair := range pairs {
		t.Run(fmt.Sprint(pair[0], " and ", pair[1]), func(t *testing.T) {
			t.Parallel()
			first, second := testserver.Shared(t, pair[0]), testserver.Shared(t, pair[1])
			storetest.Run(t, func(t *testing.T) store.Store {
				return store.Mirror(openStore(t, first.URL(t)), openStore(t, second.URL(t)))
			})
		})
	}
}
