package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/firn/firn"
)

func TestQuickStart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	s := m.Serve()
	requireContains(t, s.Banner(), s.URL+"/v1/snowflake?count=3", s.URL+"/v1/segment/order")

	ids := s.IDs("/v1/snowflake?count=3")
	if len(ids) != 3 {
		t.Fatalf("got %v, want three IDs", ids)
	}
	requireDistinct(t, ids)

	// A miss just before the key exists must not be remembered.
	if r := s.Get("/v1/segment/order"); r.Status != http.StatusNotFound {
		t.Fatalf("before the key exists: %+v", r)
	}
	create := m.Command("keys", "create", "order")
	create.Dir = t.TempDir()
	if r := m.Finish(create); r.Code != 0 {
		t.Fatal(r)
	}
	if ids := s.IDs("/v1/segment/order"); !slices.Equal(ids, []firn.ID{1}) {
		t.Fatalf("got %v, want 1", ids)
	}
	if _, err := os.Stat(filepath.Join(m.Home, "data", "firn", "firn.db")); err != nil {
		t.Fatal(err)
	}
}
