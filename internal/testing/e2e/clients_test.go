//go:build unix

package e2e

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/snowflake"
)

// A stage is where one scenario plays: a client that has yet to connect, and a server with the plain key "order".
type stage struct {
	drivenClient
	m      *machine
	db     *sql.DB // the store
	server *server
}

var clientScenarios = map[string]func(stage){
	"threads and batches": threadsAndBatches, "names of keys": namesOfKeys, "layouts": clientLayouts,
	"age": ageOfIDs, "idle and waste": idleAndWaste, "drop": dropHeld,
	"ordered key": clientOrderedKey, "dated key": clientDatedKey, "bounded key": clientBoundedKey, "errors": clientErrors,
	"token and TLS": tokenAndTLS, "limited token": limitedToken, "spaces": clientSpaces, "bad replies": badReplies,
	"kill": serverIsKilled, "all down": allServersDown, "frozen server": serverIsFrozen, "rolling restart": rollingRestart,
	"frozen client": clientIsFrozen, "exit": programExits,
}

// TestClients plays every scenario with the client of every language.
func TestClients(t *testing.T) {
	t.Parallel()
	for _, language := range clientLanguages() {
		for name, play := range clientScenarios {
			t.Run(language+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := stage{drivenClient: drivenClient{startDriver(t, language), t}}
				s.m, s.db = newOperatedMachine(t)
				s.server = serveRestartably(s.m)
				s.define(`{"key": "order"}`)
				play(s)
			})
		}
	}
}

func (s stage) define(keys ...string) { defineKeys(s.t, s.server, keys...) }

func (s stage) metric(series string) float64 {
	return scrapedValue(s.t, s.server.Get("/metrics").Body, series)
}

func (s stage) snowflakesIssued() float64 { return s.metric(`firn_ids_issued_total{kind="snowflake"}`) }

func (s stage) requests() float64 {
	return s.metric(`firn_request_duration_seconds_count{protocol="http"}`) + s.metric(`firn_request_duration_seconds_count{protocol="grpc"}`)
}

func requireRising(t *testing.T, what string, ids []firn.ID) {
	t.Helper()
	for i := 1; i < len(ids); i++ {
		if ids[i] <= ids[i-1] {
			t.Fatalf("%s: ID %d came after %d", what, ids[i], ids[i-1])
		}
	}
}

func threadsAndBatches(s stage) {
	s.connect(order{}, s.server.endpoint())
	for _, key := range []string{"", "order"} {
		var all []firn.ID
		for _, o := range []order{
			{}, {Calls: 5000, Threads: 4}, {Calls: 200, Threads: 50, Async: true}, {Batch: new(0)}, {Batch: new(1)},
			{Batch: new(7), Calls: 300, Threads: 4}, {Batch: new(60_000)}, {Batch: new(5000), Threads: 3, Async: true}, {Calls: 100},
		} {
			o.Key = key
			ids := s.take(o)
			for thread := range slices.Chunk(ids, max(len(ids)/max(o.Threads, 1), 1)) {
				requireRising(s.t, o.String(), thread)
			}
			if len(ids) > 0 && len(all) > 0 && key != "" && slices.Min(ids) <= slices.Max(all) {
				s.t.Fatalf("%s: ID %d came after %d", o, slices.Min(ids), slices.Max(all))
			}
			all = append(all, ids...)
		}
		// What the client has must be its alone.
		path := map[string]string{"": "/v1/snowflake", "order": "/v1/segment/order"}[key]
		requireDistinct(s.t, slices.Concat(all, s.server.IDs(path+"?count=1000"), s.take(order{Key: key, Batch: new(1000)})))
		s.refuses(order{Key: key, Batch: new(-1)}, "invalid")
		s.refuses(order{Key: key, Batch: new(firn.MaxBatch + 1)}, "invalid")
	}
}

func namesOfKeys(s stage) {
	s.connect(order{}, s.server.endpoint())
	for i, name := range []string{"eu/订单", "..", "a b", "a+b", "a%20b", "a?b#c%", "x&count=5", "ORDER", "__proto__", "😀", strings.Repeat("é", 127)} {
		start := firn.ID(1<<53 + i*10_000 + 1) // a client that went through a float would round these
		s.define(fmt.Sprintf(`{"key": "%s", "start": "%d"}`, name, start))
		if got := s.next(name); got != start {
			s.t.Errorf("key %q gave %d, want %d", name, got, start)
		}
	}
	s.define(`{"key": "last", "start": "9223372036854775804"}`)
	if got := s.drain("last", "exhausted"); len(got) < 2 || got[0] != 9223372036854775804 || !slices.IsSorted(got) {
		s.t.Errorf("the IDs below 2^63 are %d", got)
	}
	for _, name := range []string{"a\r\nHost: b", strings.Repeat("k", 256), strings.Repeat("k", 100_000)} {
		s.refuses(order{Key: name}, "invalid")
	}
}

func clientLayouts(s stage) {
	// In the last two, IDs are not consecutive, and at a width of 3 the workers take turns.
	for name, width := range map[string]string{"default": "3", "js": "1", "sonyflake": "1", "millis": "3"} {
		layout, err := snowflake.ParseLayout(name)
		if err != nil {
			s.t.Fatal(err)
		}
		server := s.m.Serve("--namespace", name+"-ids", "--layout", name, "--width", width, "--worker", "9")
		s.connect(order{}, server.endpoint())
		from, to := time.Date(2025, 3, 1, 0, 0, 0, 7e6, time.UTC), time.Date(2025, 3, 2, 0, 0, 0, 0, time.UTC)
		lowest, highest, _ := layout.Bounds(from, to)
		if got := s.must(order{Op: "bounds", FromMs: from.UnixMilli(), ToMs: to.UnixMilli()}); got.Lowest != lowest || got.Highest != highest {
			s.t.Errorf("%s: the bounds are %d and %d, want %d and %d", name, got.Lowest, got.Highest, lowest, highest)
		}
		s.refuses(order{Op: "bounds", FromMs: to.UnixMilli(), ToMs: from.UnixMilli()}, "invalid")

		ids := slices.Concat(s.take(order{Calls: 1500}), s.take(order{Batch: new(5000)}))
		requireRising(s.t, name, ids)
		for _, id := range ids {
			if parts := layout.Decode(uint64(id)); parts.Worker < 9 || parts.Worker > 11 || time.Since(parts.Time).Abs() > patience {
				s.t.Fatalf("%s: %d is not of this server: %+v", name, id, parts)
			}
		}
		last := ids[len(ids)-1]
		want, got := layout.Decode(uint64(last)), s.must(order{Op: "decode", ID: last})
		if got.UnixMs != want.Time.UnixMilli() || got.Worker != want.Worker || got.Sequence != want.Sequence {
			s.t.Errorf("%s: %d is decoded as %+v, want %+v", name, last, got, want)
		}
	}
}

// requireYoung takes snowflake IDs, none of which may have been older than age when the order was given.
func (s stage) requireYoung(age time.Duration, o order) {
	s.t.Helper()
	const tickAndClockError = 10 * time.Millisecond
	asked := time.Now()
	if oldest := timeOf(slices.Min(s.take(o))); asked.Sub(oldest) > age+tickAndClockError {
		s.t.Fatalf("%s: an ID was %v old, and may be %v", o, asked.Sub(oldest), age)
	}
}

func ageOfIDs(s stage) {
	s.connect(order{}, s.server.endpoint())
	s.next("")
	time.Sleep(1100 * time.Millisecond)
	s.requireYoung(time.Second, order{})

	const age = 100 * time.Millisecond
	s.connect(maxAge(age), s.server.endpoint())
	for _, after := range []order{{}, {Async: true}, {Batch: new(10)}} {
		s.take(order{Calls: 50_000}) // at this rate a client may stop reading the clock
		time.Sleep(3 * age)
		s.requireYoung(age, after)
	}
	for range 30 {
		time.Sleep(age / 5)
		s.requireYoung(age, order{})
	}

	s.connect(maxAge(0), s.server.endpoint())
	before := s.snowflakesIssued()
	for range 10 {
		time.Sleep(20 * time.Millisecond)
		s.requireYoung(0, order{})
	}
	s.requireYoung(0, order{Threads: 10, Calls: 4, Async: true})
	// Only a request that the client gave up on can add to these.
	if issued := s.snowflakesIssued() - before; issued < 50 || issued > 75 {
		s.t.Errorf("50 IDs of age 0 cost the server %v", issued)
	}
}

func idleAndWaste(s stage) {
	s.connect(maxAge(200*time.Millisecond), s.server.endpoint())
	if requests := s.requests(); requests != 0 {
		s.t.Errorf("an unused client made %v requests", requests)
	}
	s.next("")
	s.next("order")
	if flakes, orders := s.snowflakesIssued(), s.metric(`firn_key_issued_total{key="order"}`); flakes > 200 || orders > 3000 {
		s.t.Errorf("one ID of each kind cost %v snowflake IDs and %v of the key", flakes, orders)
	}
	const calls = 20_000
	s.take(order{Calls: calls})
	if issued := s.snowflakesIssued(); issued > 8*calls {
		s.t.Errorf("%d IDs cost the server %v", calls, issued)
	}
	s.take(order{Calls: calls, Key: "order"})
	if requests := s.requests(); requests > calls/50 {
		s.t.Errorf("%d IDs took %v requests", 2*calls, requests)
	}
	eventually(s.t, "the idle client has been silent for three times its IDs' age", func() bool {
		before := s.requests()
		time.Sleep(600 * time.Millisecond)
		return s.requests() == before
	})
}

func dropHeld(s stage) {
	s.connect(maxAge(time.Hour), s.server.endpoint())
	for key, path := range map[string]string{"": "/v1/snowflake", "order": "/v1/segment/order"} {
		s.take(order{Key: key, Calls: 700}) // more may be on their way
		issuedSince := s.server.IDs(path)[0]
		s.must(order{Op: "drop"})
		if got := s.next(key); got < issuedSince {
			s.t.Errorf("after the drop %q gave %d, which the client had before %d was issued", key, got, issuedSince)
		}
	}
}

func clientOrderedKey(s stage) {
	s.define(`{"key": "invoice", "ordered": true, "format": "INV-{n:4}"}`)
	other := s.m.Serve("--only", "segment")
	s.connect(order{}, s.server.endpoint())
	ids := slices.Sorted(slices.Values(s.take(order{Key: "invoice", Threads: 8, Calls: 5}))) // before it knows the key's kind
	for round := range 10 {
		ids = append(ids, other.IDs("/v1/segment/invoice")...)
		ids = append(ids, s.take(order{Key: "invoice", Async: round%2 == 0, Calls: 2})...)
		ids = append(ids, other.IDs("/v1/segment/invoice")...)
		ids = append(ids, s.take(order{Key: "invoice", Batch: new(3)})...)
	}
	requireRising(s.t, "calls in turn on two servers", ids)
	if last := ids[len(ids)-1]; int(last) > len(ids)*3/2 { // only a repeated request or write leaves a gap
		s.t.Errorf("%d IDs reach up to %d", len(ids), last)
	}
	got := s.must(order{Op: "take", Key: "invoice", Labels: true})
	if want := fmt.Sprintf("INV-%04d", got.IDs[0][0]); got.Labels[0][0] != want {
		s.t.Errorf("the label is %q, want %q", got.Labels[0][0], want)
	}
}

func clientDatedKey(s stage) {
	zone, date := zoneAtMidday()
	s.define(`{"key": "refund", "period": "day", "zone": "` + zone + `", "format": "退款{{{dd}.{mm}.{yyyy}}}-{n}"}`)
	s.connect(order{}, s.server.endpoint())
	if got := s.must(order{Op: "label", Key: "refund", ID: 20250301000042}).Label; got != "退款{01.03.2025}-000042" {
		s.t.Errorf("before the key has given an ID, a label is %q", got)
	}
	got := s.must(order{Op: "take", Key: "refund", Labels: true, Batch: new(2)})
	if want := fmt.Sprintf("[[%s000001 %[1]s000002]] [[%s1 %[2]s2]]", date, "退款{"+date[6:]+"."+date[4:6]+"."+date[:4]+"}-00000"); fmt.Sprint(got.IDs, got.Labels) != want {
		s.t.Errorf("got %v %v, want %s", got.IDs, got.Labels, want)
	}
	s.refuses(order{Op: "label", Key: "order", ID: 1}, "invalid")

	// No test can wait for midnight, so here a day is over 200 ms after each reply.
	var day atomic.Int64
	fast := startImpostor(s.t, "fast", impostorScript{runs: func(count int32) *firnpb.RunsResponse {
		return &firnpb.RunsResponse{
			Runs:       []*firnpb.Run{{First: (20250100+day.Add(1))*1e6 + 1, Count: min(count, 500), Stride: 1}},
			FreshForMs: new(int64(200)), Settings: &firnpb.KeySettings{Step: 1000, Period: "day", Digits: 6, Zone: "UTC"},
		}
	}})
	s.connect(order{}, fast.endpoint)
	for _, o := range []order{{}, {Calls: 300}, {Async: true}, {Batch: new(2)}} {
		time.Sleep(300 * time.Millisecond)
		over := day.Load()
		o.Key = "refund"
		if id := s.take(o)[0]; int64(id)/1e6-20250100 <= over {
			s.t.Fatalf("%s: %d is of a day that is over", o, id)
		}
	}
}

func clientBoundedKey(s stage) {
	s.define(`{"key": "seat", "max": 300}`)
	s.connect(order{}, s.server.endpoint())
	ids := s.take(order{Key: "seat", Calls: 10})
	s.refuses(order{Key: "seat", Batch: new(291)}, "exhausted")
	ids = slices.Concat(ids, s.take(order{Key: "seat", Batch: new(250)}), s.drain("seat", "exhausted"))
	requireRising(s.t, "a bounded key", ids)
	if len(ids) != 300 || ids[299] != 300 {
		s.t.Errorf("got %d IDs of 300, up to %d", len(ids), ids[len(ids)-1])
	}
}

func clientErrors(s stage) {
	s.connect(order{}, s.server.endpoint())
	for _, async := range []bool{false, true} {
		requireContains(s.t, s.refuses(order{Key: "later", Async: async, Threads: 3}, "unknown_key"), "later")
	}
	s.define(`{"key": "later", "step": 20}`)
	recovers := func(key string) {
		eventually(s.t, "the client hears that "+key+" works", func() bool { return s.carryOut(order{Op: "take", Key: key}).Error == "" })
	}
	recovers("later")
	s.server.Do("POST", "/v1/admin/keys/retire", `{"key": "later"}`)
	s.drain("later", "unknown_key")

	insertHaltedKey(s.t, s.db, "stopped")
	s.refuses(order{Key: "stopped"}, "halted")
	s.server.Do("POST", "/v1/admin/keys/advance", `{"key": "stopped", "to": 100000}`)
	recovers("stopped")

	s.next("")
	s.next("order")
	s.must(order{Op: "close"})
	s.refuses(order{}, "closed")
	s.refuses(order{Key: "order", Batch: new(2)}, "closed")
	s.must(order{Op: "close"})

	s.connect(order{}, s.m.Serve("--only", "segment").endpoint())
	s.next("order")
	s.refuses(order{}, "invalid")
	s.refuses(order{Op: "decode", ID: 1}, "invalid")

	for _, bad := range []order{{MaxAgeMs: new(int64(-1))}, {MaxAgeMs: new(2 * time.Hour.Milliseconds())}, {TimeoutMs: -1}, {Token: "two\nlines"}} {
		bad.Op, bad.Servers, bad.Addresses = "connect", []string{s.server.URL}, []string{s.server.GRPC}
		if message := s.refuses(bad, "invalid"); strings.Contains(message, cmp.Or(bad.Token, "\x00")) {
			s.t.Errorf("the token is in the error %q", message)
		}
	}
}
