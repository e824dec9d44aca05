package client_test

import (
	"context"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
)

func localKey(t testing.TB, c *client.Client, name string) *segment.Key {
	t.Helper()
	key, err := c.LocalKey(name)
	rpctest.Must(t, err)
	return key
}

func TestSources(t *testing.T) {
	st := rpctest.NewStore(t)
	c := connect(t, []string{startServer(t, st, config.Config{}).addr, " " + startServer(t, st, config.Config{}).addr + " "})
	var all []firn.ID
	for name, source := range map[string]firn.Source{"snowflake": c, "key": c.Key("order"), "local key": localKey(t, c, "order")} {
		id, err := source.NextID(t.Context())
		rpctest.Must(t, err)
		ids := []firn.ID{id}
		for _, n := range []int{0, 1, 3, service.MaxCount + 1} {
			before := len(ids)
			if ids, err = source.AppendIDs(t.Context(), ids, n); err != nil || len(ids) != before+n {
				t.Fatalf("%s: asked for %d and got %d, %v", name, n, len(ids)-before, err)
			}
		}
		for _, n := range []int{-1, firn.MaxBatch + 1} {
			_, err := source.AppendIDs(t.Context(), nil, n)
			requireError(t, err, firn.ErrInvalid, "10000000")
		}
		all = append(all, ids...)
	}
	slices.Sort(all)
	if total := len(all); all[0] < 1 || len(slices.Compact(all)) != total {
		t.Error("an ID is repeated, or missing")
	}
}

func TestRoundRobinSkipsDrainingAndDeadServers(t *testing.T) {
	st := rpctest.NewStore(t)
	a, b, d := startServer(t, st, config.Config{}), startServer(t, st, config.Config{}), startServer(t, st, config.Config{})
	c := connect(t, []string{a.addr, b.addr, d.addr, a.addr})
	awaitTurns(t, c, a, b, d)
	a.Drain()
	awaitTurns(t, c, b, d)
	rpctest.Abort(b.grpc)
	awaitTurns(t, c, d)
	rpctest.Abort(d.grpc)
	rpctest.Eventually(t, "calls fail", func() bool { return nextError(t, c) != nil })
	requireError(t, nextError(t, c), firn.ErrUnavailable, "no server could issue")
}

func TestErrors(t *testing.T) {
	st := rpctest.NewStore(t)
	st.CreateKey(t, "last", math.MaxInt64-15_000)
	c := connect(t, []string{startServer(t, st, config.Config{}).addr})
	for _, source := range []firn.Source{c.Key("nope"), localKey(t, c, "nope")} {
		err := nextError(t, source)
		requireError(t, err, firn.ErrUnknownKey, `unknown key "nope"`)
		if status.Code(err) != codes.NotFound {
			t.Errorf("%v has the status %s", err, status.Code(err))
		}
	}
	for _, name := range []string{"", "\xff", strings.Repeat("k", 5000)} {
		requireError(t, nextError(t, c.Key(name)), firn.ErrInvalid, "1 to 255 bytes")
	}

	// The first part of this batch succeeds.
	ids, err := c.Key("last").AppendIDs(t.Context(), []firn.ID{7}, 20_000)
	requireError(t, err, firn.ErrExhausted, "2^63")
	if !slices.Equal(ids, []firn.ID{7}) {
		t.Errorf("a failed batch left %d IDs", len(ids))
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.NextID(cancelled)
	requireError(t, err, context.Canceled, "")

	local := localKey(t, c, "order")
	rpctest.Must(t, nextError(t, local))
	rpctest.Must(t, c.Close())
	rpctest.Must(t, c.Close())
	for _, source := range []firn.Source{c, c.Key("order"), local} {
		requireError(t, nextError(t, source), firn.ErrClosed, "")
	}
}

func TestToken(t *testing.T) {
	addresses := []string{startServer(t, rpctest.NewStore(t), config.Config{Token: "s3cret"}).addr}
	rpctest.Must(t, nextError(t, connect(t, addresses, client.WithToken("s3cret\r\n"))))
	requireError(t, nextError(t, connect(t, addresses)), firn.ErrInvalid, "a token is required")
	wrong := connect(t, addresses, client.WithToken("guess"))
	requireError(t, nextError(t, localKey(t, wrong, "order")), firn.ErrInvalid, "the token is wrong")
}

func TestLinksNoStoreDriver(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}").Output()
	rpctest.Must(t, err)
	if !strings.Contains(string(out), "google.golang.org/grpc") {
		t.Fatalf("go list printed %q", out)
	}
	for module := range strings.FieldsSeq(string(out)) {
		if !strings.Contains(module, "golang.org/") && !strings.HasSuffix(module, "/firn") {
			t.Errorf("the client links %s", module)
		}
	}
}

func TestBadSettings(t *testing.T) {
	_, err := client.New(nil)
	requireError(t, err, firn.ErrInvalid, "no server address")
	_, err = client.Discover(t.Context(), nil)
	requireError(t, err, firn.ErrInvalid, "needs a store")
	for words, option := range map[string]client.Option{
		"timeout": client.WithTimeout(0), "token": client.WithToken("a\nb"), "namespace": client.WithNamespace("a/b"),
		"name of a space": client.WithSpace(""),
	} {
		_, err := client.New([]string{"localhost"}, option)
		requireError(t, err, firn.ErrInvalid, words)
	}
}

func TestLocalKeyRisesWithSmallGapsAndOutlastsItsServers(t *testing.T) {
	st := rpctest.NewStore(t)
	servers := []server{startServer(t, st, config.Config{}), startServer(t, st, config.Config{}), startServer(t, st, config.Config{})}
	c := connect(t, []string{servers[0].addr, servers[1].addr, servers[2].addr})
	awaitTurns(t, c, servers...)
	key := localKey(t, c, "order")
	var last firn.ID
	next := func() {
		id, err := key.NextID(t.Context())
		if err != nil || id <= last {
			t.Fatalf("after %d came %d, %v", last, id, err)
		}
		last = id
	}
	const count = 200_000
	for range count {
		next()
	}
	if last > 20*count {
		t.Errorf("%d IDs reach up to %d", count, last)
	}
	for _, s := range servers {
		rpctest.Abort(s.grpc)
	}
	if allocations := testing.AllocsPerRun(1000, next); allocations != 0 {
		t.Errorf("a local ID takes %v allocations", allocations)
	}
}
