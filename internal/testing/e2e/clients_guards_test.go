//go:build unix

package e2e

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/testserver"
)

// shortTimeoutMs is for calls that have to fail.
const shortTimeoutMs = 400

func tokenAndTLS(s stage) {
	const token, wrong = "the right secret", "a wrong secret"
	cert, key := s.m.Certificate()
	guarded := s.m.Serve("--token", token, "--tls-cert", cert, "--tls-key", key).endpoint()

	s.connect(order{Token: token + "\r\n", CA: cert}, guarded)
	s.next("")
	s.next("order")
	if got, want := s.must(order{Op: "check"}).Space, initSpace(s.m); got != want {
		s.t.Errorf("the check names space %q, want %q", got, want)
	}

	// This timeout outlasts the driver, so the refusal cannot wait for it.
	for _, sent := range []string{wrong, ""} {
		s.connect(order{Token: sent, CA: cert, TimeoutMs: 2 * patience.Milliseconds()}, guarded)
		for _, o := range []order{{}, {Key: "order", Async: true}, {Op: "check"}} {
			if message := s.refuses(o, "unauthorized"); strings.Contains(message, "secret") {
				s.t.Errorf("a token is in the error %q", message)
			}
		}
	}

	if _, overHTTP := s.clientDriver.(*driverProgram); overHTTP { // a 403 is as final as a 401
		strict := startImpostor(s.t, "strict", impostorScript{raw: func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"title":"Forbidden","status":403,"code":"forbidden","detail":"this token may not take these IDs"}`)
		}})
		s.connect(order{Token: token, TimeoutMs: 2 * patience.Milliseconds()}, strict.endpoint)
		requireContains(s.t, s.refuses(order{}, "unauthorized"), "may not take")
	}

	s.connect(order{Token: token, TimeoutMs: shortTimeoutMs}, guarded) // and so with no reason to trust the certificate
	if message := s.refuses(order{}, "unavailable"); strings.Contains(message, "secret") {
		s.t.Errorf("the token is in the error %q", message)
	}
}

func limitedToken(s stage) {
	s.define(`{"key": "payroll"}`)
	guarded := s.m.Serve("--token-file", s.m.WriteFile("tokens", "name=shop token=secret snowflake keys=order rate=2000 burst=500"))
	s.connect(order{Token: "secret"}, guarded.endpoint())
	requireContains(s.t, s.refuses(order{Key: "payroll"}, "unauthorized"), "shop")
	for _, key := range []string{"", "order"} { // these wait for the rate, and do not fail
		requireDistinct(s.t, s.take(order{Key: key, Threads: 2, Calls: 600}))
	}
}

func clientSpaces(s stage) {
	const foreignWorker, foreignStart = 777, 1_000_000_000
	foreign := s.m.Serve("--namespace", "foreign", "--worker", fmt.Sprint(foreignWorker))
	defineKeys(s.t, foreign, fmt.Sprintf(`{"key": "order", "start": %d}`, foreignStart))
	s.define(`{"key": "ours"}`)
	space := initSpace(s.m)

	for _, key := range []string{"", "order", "ours"} { // the foreign server calls the last unknown
		s.connect(order{Space: " " + strings.ToUpper(space) + "\n"}, foreign.endpoint(), s.server.endpoint())
		for range 4 {
			if id := s.next(key); key == "" && workerOf(id) == foreignWorker || key != "" && id >= foreignStart {
				s.t.Fatalf("%q gave %d, which is of the other space", key, id)
			}
			s.must(order{Op: "drop"})
		}
		s.connect(order{Space: space, TimeoutMs: 2 * patience.Milliseconds()}, foreign.endpoint())
		requireContains(s.t, s.refuses(order{Key: key}, "mismatch"), space)
	}

	// Given no space, a client keeps to the first, although another server takes over the address.
	web, rpc := testserver.NewProxy(s.t, s.server.Addr()), testserver.NewProxy(s.t, s.server.GRPC)
	s.connect(maxAge(0), endpoint{"http://" + web.Addr, rpc.Addr})
	s.next("")
	web.Redirect(foreign.Addr())
	rpc.Redirect(foreign.GRPC)
	s.refuses(order{}, "mismatch")
}

// bait is where the IDs of bad replies start. A real server's are far from it.
const bait = 5_000_000_000

func badRuns() map[string]impostorScript {
	scripts := map[string]impostorScript{"more than was asked for": {runs: func(count int32) *firnpb.RunsResponse {
		return &firnpb.RunsResponse{Runs: []*firnpb.Run{{First: bait, Count: count + 1, Stride: 1}}}
	}}}
	for name, runs := range map[string][][3]int64{
		"no runs":           {},
		"an empty run":      {{bait, 0, 1}},
		"a count below 0":   {{bait, -1, 1}},
		"a stride of 0":     {{bait, 3, 0}},
		"a stride below 0":  {{bait, 3, -1}},
		"ID 0":              {{0, 3, 1}},
		"an ID below 0":     {{-bait, 3, 1}},
		"IDs past 2^63":     {{math.MaxInt64 - 1, 3, 1}},
		"a stride past it":  {{bait, 5, 1 << 62}},
		"runs that overlap": {{bait, 3, 1}, {bait + 2, 3, 1}},
	} {
		scripts[name] = impostorScript{runs: func(int32) *firnpb.RunsResponse {
			reply := new(firnpb.RunsResponse)
			for _, run := range runs {
				reply.Runs = append(reply.Runs, &firnpb.Run{First: run[0], Count: int32(run[1]), Stride: run[2]})
			}
			return reply
		}}
	}
	return scripts
}

func badHTTP(space, elsewhere string) map[string]http.HandlerFunc {
	good := fmt.Sprintf(`{"space":%q,"runs":[{"first":"%d","count":1,"stride":"1"}],"settings":{"step":1000}}`, space, bait)
	with := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	edited := func(old, replacement string) http.HandlerFunc {
		return with(200, strings.Replace(good, old, replacement, 1))
	}
	return map[string]http.HandlerFunc{
		"a web page":              with(200, "<h1>It works!</h1>"),
		"no body":                 with(200, ""),
		"null":                    with(200, "null"),
		"half the JSON":           with(200, good[:len(good)-10]),
		"deep nesting":            with(200, strings.Repeat("[", 100_000)),
		"over a MiB":              with(200, good+strings.Repeat(" ", 1<<20)),
		"an ID as a float":        edited(`"5000000000"`, `"5e9"`),
		"an ID in hex":            edited(`"5000000000"`, `"0x12A05F200"`),
		"an ID of 2^64 more":      edited(`"5000000000"`, `"18446744078709551616"`),
		"a count with a part":     edited(`"count":1`, `"count":1.5`),
		"no stride":               edited(`,"stride":"1"`, ""),
		"IDs with an error":       with(500, good),
		"a proxy's error":         with(502, "<h1>Bad Gateway</h1>"),
		"a proxy's missing route": with(404, "<h1>Not Found</h1>"),
		"an older server":         with(404, `{"title":"Not Found","status":404,"code":"no_route","detail":"not a route"}`),
		"a busy server":           with(503, `{"title":"Service Unavailable","status":503,"code":"unavailable","detail":"the store is away"}`),
		"too many requests":       with(429, `{"title":"Too Many Requests","status":429,"code":"rate_limited","detail":"slow down"}`),
		"a code added later":      with(409, `{"title":"Conflict","status":409,"code":"added_later","detail":"try another server"}`),
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere+r.RequestURI, http.StatusTemporaryRedirect)
		},
		"a cut connection": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(good)+1))
			fmt.Fprint(w, good)
		},
		"a reply without end": func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				fmt.Fprint(w, " ")
				_ = http.NewResponseController(w).Flush() // the context tells when the client has gone
			}
		},
	}
}

func badReplies(s stage) {
	space, scripts := initSpace(s.m), badRuns()
	elsewhere := startImpostor(s.t, space, scripts["no runs"])
	if _, overHTTP := s.clientDriver.(*driverProgram); overHTTP {
		for name, handler := range badHTTP(space, elsewhere.URL) {
			scripts[name] = impostorScript{raw: handler}
		}
	}
	bad := startImpostor(s.t, space, impostorScript{})
	for name, script := range scripts {
		bad.script.Store(&script)
		for _, key := range []string{"", "order"} {
			s.connect(order{}, bad.endpoint, s.server.endpoint())
			before := bad.asked.Load()
			eventually(s.t, "the client has met "+name, func() bool {
				got := s.carryOut(order{Op: "take", Key: key})
				if got.Error != "" || !isReal(key, got.IDs[0][0]) {
					s.t.Fatalf("after %s, %q gave %+v", name, key, got)
				}
				s.must(order{Op: "drop"})
				return bad.asked.Load() > before
			})
		}
	}
	if elsewhere.asked.Load() > 0 {
		s.t.Error("the client followed a redirect")
	}

	// A cache or a proxy that repeats a key's reply must not make the client repeat its IDs.
	bad.script.Store(&impostorScript{runs: func(int32) *firnpb.RunsResponse {
		return &firnpb.RunsResponse{Runs: []*firnpb.Run{{First: bait, Count: 3, Stride: 1}}}
	}})
	s.connect(order{TimeoutMs: shortTimeoutMs}, bad.endpoint)
	eventually(s.t, "the first reply is used", func() bool { return s.carryOut(order{Op: "take", Key: "order"}).Error == "" })
	if rest := s.drain("order", "unavailable"); len(rest) > 2 {
		s.t.Errorf("one reply of three IDs gave the first and %d", rest)
	}
}

func isReal(key string, id firn.ID) bool {
	if key == "" {
		return time.Since(timeOf(id)).Abs() < patience
	}
	return id >= 1 && id < bait/2
}
