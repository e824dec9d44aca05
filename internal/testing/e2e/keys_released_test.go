package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func allocatorOn(t *testing.T, st store.Store) *segment.Allocator {
	t.Helper()
	a, err := segment.New(st, segment.WithLogger(silent))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

func TestReleaseRefusesTheNewKindsAndCannotHarmThem(t *testing.T) {
	t.Parallel()
	eachStore(t, func(t *testing.T, node *testserver.Server) {
		url := node.URL(t)
		present, a := newMachine(t, "FIRN_STORE="+url), allocatorOn(t, openStore(t, url))
		for name, spec := range map[string]segment.Spec{
			"dated": {Period: "year"}, "ordered": {Ordered: true}, "bounded": {Max: 1000}, "tenant:": {Family: true, Ordered: true},
			"retired": {}, "labelled": {Format: "L{n}"},
		} {
			addKey(t, a, name, spec)
		}
		refused := []string{"dated", "ordered", "bounded", "tenant:acme", "retired"}
		current := present.Serve("--only", "segment")
		for _, key := range refused {
			current.IDs("/v1/segment/" + key)
		}
		if err := a.Retire(t.Context(), "retired"); err != nil {
			t.Fatal(err)
		}
		describeAll := func() map[string]segment.Description {
			all := map[string]segment.Description{}
			for _, key := range refused {
				var err error
				if all[key], err = a.Describe(t.Context(), key); err != nil {
					t.Fatal(err)
				}
			}
			return all
		}
		before := describeAll()

		released := present.Released()
		old := released.Serve("--only", "segment")
		for _, key := range refused {
			if ids, err := old.TryIDs("/v1/segment/" + key); err == nil {
				t.Errorf("the released server issued %v of %s", ids, key)
			}
			for _, command := range [][]string{{"keys", "create", key}, {"keys", "advance", key, "--to", "5000"}} {
				if result := released.Run(command...); result.Code == 0 {
					t.Errorf("%q gave %v", command, result)
				}
			}
			// The one advance that it accepts writes the fence back.
			released.Must("keys", "advance", key, "--to", "9223372036854775807")
		}
		if ids, err := old.TryIDs("/v1/segment/tenant:globex"); err == nil {
			t.Errorf("the released server created a family's key, and issued %v", ids)
		}
		if after := describeAll(); !maps.Equal(after, before) {
			t.Errorf("the keys were %+v, and are now %+v", before, after)
		}
		if ids := current.IDs("/v1/segment/ordered"); ids[0] != 2 {
			t.Errorf("the ordered key goes on at %v", ids)
		}

		// A format changes no ID, so both releases serve such a key.
		requireDistinct(t, slices.Concat(old.IDs("/v1/segment/labelled"), current.IDs("/v1/segment/labelled")))
		if got, err := a.Describe(t.Context(), "labelled"); got.Spec.Format != "L{n}" {
			t.Errorf("after the released server's write the key is %+v, %v", got, err)
		}
	})
}
