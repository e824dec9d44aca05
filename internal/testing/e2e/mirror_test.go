package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

// requireRefused runs "firn args...", which has to fail, issue nothing, and say all of why.
func requireRefused(m *machine, args []string, why ...string) {
	m.t.Helper()
	r := m.Run(args...)
	if r.Code <= 0 || r.Stdout != "" {
		m.t.Fatalf("firn %s was not refused: %v", strings.Join(args, " "), r)
	}
	requireContains(m.t, r.Stderr, why...)
}

// The commands that reserve.
var (
	serveArgs     = []string{"serve"}
	snowflakeArgs = []string{"next"}
	orderArgs     = []string{"next", "--key", "order"}
)

func requireNothingReserved(m *machine, why ...string) {
	m.t.Helper()
	for _, args := range [][]string{serveArgs, snowflakeArgs, orderArgs} {
		requireRefused(m, args, why...)
	}
}

// usedStore returns a machine whose store has issued both kinds of ID.
func usedStore(t *testing.T, url string) *machine {
	m := newMachine(t, "FIRN_STORE="+url)
	m.Must("keys", "create", "order")
	m.Must(snowflakeArgs...)
	m.Must(orderArgs...)
	return m
}

func TestMirrorRefusals(t *testing.T) {
	t.Parallel()
	postgres, redis := testserver.Shared(t, testserver.Postgres), testserver.Shared(t, testserver.Redis)
	t.Run("one store of a mirrored space", func(t *testing.T) {
		m, mirror := usedStore(t, postgres.URL(t)), redis.URL(t)
		m.Must("store", "sync", "--mirror", mirror)
		requireNothingReserved(m, "is mirrored", "name both")
		requireNothingReserved(m.With("FIRN_STORE="+mirror), "is mirrored", "name both")
		m.With("FIRN_MIRROR=" + mirror).Must(orderArgs...)
	})
	for _, node := range []*testserver.Server{postgres, redis} {
		t.Run("two spellings of one "+string(node.Kind), func(t *testing.T) {
			url := node.URL(t)
			m := usedStore(t, url)
			requireNothingReserved(m.With("FIRN_MIRROR="+strings.Replace(url, "127.0.0.1", "localhost", 1)), "one and the same")
			// No comparison of URLs can see through a proxy.
			requireNothingReserved(m.With("FIRN_MIRROR="+testserver.NewProxy(t, node.Addr).Route(url)), "one and the same")
			m.Must(orderArgs...)
		})
	}
	t.Run("two spaces", func(t *testing.T) {
		otherURL := redis.URL(t)
		one, other := usedStore(t, postgres.URL(t)), usedStore(t, otherURL)
		names := []string{strings.TrimSpace(one.Must("store", "init")), strings.TrimSpace(other.Must("store", "init"))}
		both := one.With("FIRN_MIRROR=" + otherURL)
		requireNothingReserved(both, names...)
		requireRefused(both, []string{"store", "sync"}, names...)
		one.Must(orderArgs...)
		other.Must(orderArgs...)
	})
	t.Run("two Redises without persistence", func(t *testing.T) {
		m := newMachine(t, "FIRN_STORE="+volatileRedis(t).URL(t), "FIRN_MIRROR="+volatileRedis(t).URL(t))
		requireNothingReserved(m, "both stores are a Redis that can lose writes")
	})
}

func TestUnmirrorWhileTheOtherStoreIsDown(t *testing.T) {
	t.Parallel()
	for keep, variables := range map[string][2]string{"store": {"FIRN_STORE=", "FIRN_MIRROR="}, "mirror": {"FIRN_MIRROR=", "FIRN_STORE="}} {
		t.Run("keep the "+keep, func(t *testing.T) {
			t.Parallel()
			kept, doomed := testserver.Shared(t, testserver.Postgres).URL(t), volatileRedis(t)
			s := newSite(t, "unmirrored")
			alone := s.With("FIRN_STORE=" + kept)
			s.machine = s.With(variables[0]+kept, variables[1]+doomed.URL(t))
			held, fresh := []string{"held"}, []string{"fresh"}
			s.Must("keys", "create", held[0], "--step", fmt.Sprint(segment.MaxRange))
			s.Must("keys", "create", fresh[0], "--step", "1")
			s.Must("store", "sync")
			servers := []*busyServer{s.serve(held), s.serve(held)}
			s.awaitService()

			doomed.Kill()
			for _, b := range servers {
				awaitLogged(t, b.server, logStopped)
			}
			requireContains(t, s.Must("store", "unmirror", "--keep", keep), "alone", "is not fenced")
			for _, b := range servers {
				b.askFor(held, fresh)
			}
			s.awaitService()
			s.machine = alone
			s.serve(slices.Concat(held, fresh))
			s.awaitService()

			s.requireNoRepeat()
			for _, b := range servers {
				for _, err := range b.failedCalls() {
					if strings.Contains(err.Error(), ", held: ") {
						t.Fatalf("a call failed with IDs in memory: %v", err)
					}
				}
			}
			if s.logged(logLoss) {
				t.Error("a server took the outage for a loss")
			}
		})
	}
}
