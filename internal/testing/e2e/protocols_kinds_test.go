package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

// newMachineWithKeys returns a machine that serves every protocol, and an allocator on its store.
func newMachineWithKeys(t *testing.T) (*machine, *segment.Allocator) {
	t.Helper()
	storeURL := testserver.Shared(t, testserver.SQLite).URL(t)
	return newMachine(t, "FIRN_STORE="+storeURL, "FIRN_RESP=127.0.0.1:0"), allocatorOn(t, openStore(t, storeURL))
}

func addKey(t *testing.T, keys *segment.Allocator, name string, spec segment.Spec) {
	t.Helper()
	if err := keys.Define(t.Context(), name, spec); err != nil {
		t.Fatal(err)
	}
}

// A wayToAsk takes one ID of a key, and returns it in decimal, or else the protocol's word for the error.
type wayToAsk struct {
	next               func(key string) string
	exhausted, unknown string
}

func waysToAsk(t *testing.T, s *server) map[string]wayToAsk {
	overHTTP := func(path string, headers ...string) wayToAsk {
		return wayToAsk{func(key string) string {
			r := s.Get(path+url.PathEscape(key), headers...)
			var body struct {
				IDs  []string
				Code string
			}
			switch err := json.Unmarshal([]byte(r.Body), &body); {
			case r.Status != http.StatusOK:
				return fmt.Sprint(r.Status, " ", body.Code)
			case err == nil:
				return body.IDs[0]
			}
			return strings.TrimSpace(r.Body)
		}, "503 exhausted", "404 unknown_key"}
	}
	c, resp := dialClient(t, []string{s.GRPC}, client.WithLogger(silent)), dialRedis(t, &redis.Options{Addr: s.RESP})
	overGRPC := func(source func(key string) firn.Source) wayToAsk {
		return wayToAsk{func(key string) string {
			id, err := source(key).NextID(t.Context())
			if err != nil {
				return status.Code(err).String()
			}
			return id.String()
		}, "OutOfRange", "NotFound"}
	}
	return map[string]wayToAsk{
		"json": overHTTP("/v1/segment/"),
		"text": overHTTP("/v1/segment/", "Accept: text/plain"),
		"leaf": overHTTP("/api/segment/get/"),
		"old":  overHTTP("/snowflake/seg/"),
		"grpc": overGRPC(c.Key),
		"local": overGRPC(func(key string) firn.Source {
			local, _ := c.LocalKey(key) // fails only for a bad name
			return local
		}),
		"resp": {func(key string) string {
			id, err := resp.Incr(t.Context(), key).Result()
			if err != nil {
				return strings.Fields(err.Error())[0]
			}
			return strconv.FormatInt(id, 10)
		}, "EXHAUSTED", "NOKEY"},
	}
}

// zoneAtMidday returns a time zone in which the date will not change during a test.
func zoneAtMidday() (name, date string) {
	now := time.Now().UTC()
	east := 12 - now.Hour()
	return fmt.Sprintf("Etc/GMT%+d", -east), now.Add(time.Duration(east) * time.Hour).Format("20060102")
}

func TestEveryKindOfKeyOnEveryProtocol(t *testing.T) {
	t.Parallel()
	m, keys := newMachineWithKeys(t)
	zone, date := zoneAtMidday()
	kinds := map[string]struct {
		spec   segment.Spec
		prefix string // of its nine IDs
	}{
		"dated":   {segment.Spec{Period: "day", Digits: 1, Zone: zone}, date},
		"bounded": {segment.Spec{Start: 101, Max: 109, Format: "B-{n}"}, "10"},
		"ordered": {segment.Spec{Ordered: true, Max: 9}, ""},
		"family":  {segment.Spec{Family: true, Max: 9}, ""},
		"all":     {segment.Spec{Family: true, Ordered: true, Period: "day", Digits: 1, Zone: zone, Format: "{yyyy}{mm}{dd}/{n}"}, date},
	}
	ways := waysToAsk(t, m.Serve())
	for kindName, kind := range kinds {
		if kind.spec.Family {
			addKey(t, keys, kindName+":", kind.spec)
		}
		for wayName, way := range ways {
			key := kindName + ":" + wayName
			if !kind.spec.Family {
				addKey(t, keys, key, kind.spec)
			}
			for n := 1; n <= 9; n++ {
				if got, want := way.next(key), fmt.Sprint(kind.prefix, n); got != want {
					t.Fatalf("%s: got %s, want %s", key, got, want)
				}
			}
			if got := way.next(key); got != way.exhausted {
				t.Errorf("%s, past its end: got %s, want %s", key, got, way.exhausted)
			}
			if err := keys.Retire(t.Context(), key); err != nil {
				t.Fatal(err)
			}
			eventually(t, key+" is retired", func() bool { return way.next(key) == way.unknown })
		}
	}
}

func TestAKeyInUseStopsOnEveryProtocolWhenRetired(t *testing.T) {
	t.Parallel()
	m, keys := newMachineWithKeys(t)
	addKey(t, keys, "order", segment.Spec{Step: 1_000_000})
	s := m.Serve()
	ways := waysToAsk(t, s)
	delete(ways, "local") // it learns only with its next range
	for _, way := range ways {
		parseIDs(t, way.next("order"))
	}
	if err := keys.Retire(t.Context(), "order"); err != nil {
		t.Fatal(err)
	}
	for name, way := range ways {
		eventually(t, name+" refuses the key", func() bool { return way.next("order") == way.unknown })
	}
}

func TestLabelsOverHTTP(t *testing.T) {
	t.Parallel()
	m, keys := newMachineWithKeys(t)
	addKey(t, keys, "order", segment.Spec{Format: `"订单"\<{n:3}>`})
	addKey(t, keys, "plain", segment.Spec{})
	s := m.Serve()

	for _, count := range []int{1, 2, 5000} {
		var body struct {
			IDs    []firn.ID
			Labels []string
		}
		r := s.Get(fmt.Sprint("/v1/segment/order?count=", count))
		if err := json.Unmarshal([]byte(r.Body), &body); err != nil || len(body.IDs) != count || len(body.Labels) != count {
			t.Fatalf("got %.200s, %v", r.Body, err)
		}
		for i, id := range body.IDs {
			if want := fmt.Sprintf(`"订单"\<%03d>`, id); body.Labels[i] != want {
				t.Fatalf("got the label %s, want %s", body.Labels[i], want)
			}
		}
	}
	if got := s.Get("/v1/segment/order?count=2", "Accept: text/plain").Body; got != "5004\n5005\n" {
		t.Errorf("as text came %q", got)
	}
	if got := s.Get("/v1/segment/plain").Body; got != `{"ids":["1"]}` {
		t.Errorf("a key without a format gave %s", got)
	}
	if err := keys.Change(t.Context(), "plain", func(spec *segment.Spec) { spec.Format = "P{n}" }); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server follows a new format", func() bool { return strings.Contains(s.Get("/v1/segment/plain").Body, `"labels":["P`) })
}

const releasedClientProgram = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/firn/firn/client"
)

func main() {
	c, _ := client.New(os.Args[1:2])
	for _, name := range os.Args[2:] {
		local, _ := c.LocalKey(name)
		_, refusal := local.NextID(context.Background())
		id, err := c.Key(name).NextID(context.Background())
		fmt.Println(name, id, err, refusal)
	}
}
`

func TestAReleasedClientGetsNoRangeThatCouldGoStale(t *testing.T) {
	t.Parallel()
	program := filepath.Join(filepath.Dir(releasedBinary(t)), "localkeys")
	if err := os.MkdirAll(program, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(program, "main.go"), []byte(releasedClientProgram), 0o644); err != nil {
		t.Fatal(err)
	}
	m, keys := newMachineWithKeys(t)
	zone, date := zoneAtMidday()
	addKey(t, keys, "daily", segment.Spec{Period: "day", Zone: zone, Format: "{yyyy}{mm}{dd}-{n}"})
	addKey(t, keys, "invoice", segment.Spec{Ordered: true})
	addKey(t, keys, "legacy", segment.Spec{Max: 1<<31 - 1})

	out, err := exec.CommandContext(t.Context(), "go", "run", "-C", program, "-buildvcs=false", "-ldflags=-s", ".",
		m.Serve().GRPC, "daily", "invoice", "legacy").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	const refusal = ` <nil> invalid input: key %q is dated or ordered`
	requireContains(t, string(out),
		"daily "+date+"000001"+fmt.Sprintf(refusal, "daily"), "invoice 1"+fmt.Sprintf(refusal, "invoice"), "legacy 1001 <nil> <nil>")
}
