//go:build unix

package e2e

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/segment"
)

func bearer(token string) string { return "Authorization: Bearer " + token }

func redisWith(t *testing.T, s *server, password string) *redis.Client {
	rdb := redis.NewClient(&redis.Options{Addr: s.RESP, Password: password, PoolSize: 1, MaxRetries: -1, ReadTimeout: patience})
	t.Cleanup(func() { rdb.Close() })
	return rdb
}

// everyWayIn asks for count IDs of a key, or snowflake IDs, on every route, and returns "ok" or each one's word for the refusal.
func everyWayIn(t *testing.T, s *server, token, key string, count int32) map[string]string {
	t.Helper()
	conn, err := grpc.NewClient(s.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	stub, ctx := firnpb.NewIDServiceClient(conn), metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
	got := map[string]string{}
	overHTTP := func(path string) {
		got["POST "+path] = strconv.Itoa(s.Do("POST", path, "", bearer(token)).Status)
	}
	overGRPC := func(name string) func(any, error) {
		return func(_ any, err error) { got[name] = status.Code(err).String() }
	}
	overRedis := func(args ...any) {
		word := "OK"
		if err := redisWith(t, s, token).Do(t.Context(), args...).Err(); err != nil {
			word = strings.Fields(err.Error())[0]
		}
		got[fmt.Sprintf("%v", args)] = word
	}
	query := fmt.Sprint("?count=", count)
	if key == "" {
		overHTTP("/v1/snowflake" + query)
		overHTTP("/v1/runs/snowflake" + query)
		overGRPC("Snowflake")(stub.Snowflake(ctx, &firnpb.SnowflakeRequest{Count: &count}))
		overGRPC("Runs")(stub.Runs(ctx, &firnpb.RunsRequest{Count: count}))
		overRedis("SNOWFLAKE", count)
	} else {
		overHTTP("/v1/segment/" + key + query)
		overHTTP("/v1/runs/segment" + query + "&key=" + key)
		overGRPC("Segment")(stub.Segment(ctx, &firnpb.SegmentRequest{Key: key, Count: &count}))
		overGRPC("Range")(stub.Range(ctx, &firnpb.RangeRequest{Key: key, Count: count}))
		overGRPC("Runs")(stub.Runs(ctx, &firnpb.RunsRequest{Key: &key, Count: count}))
		overRedis("INCRBY", key, count)
	}
	if count == 1 && key == "" {
		overHTTP("/snowflake/snow")
		overHTTP("/api/snowflake/get/any")
		overRedis("SNOWFLAKE")
	} else if count == 1 {
		overHTTP("/snowflake/seg/" + key)
		overHTTP("/api/segment/get/" + key)
		overRedis("INCR", key)
	}
	return got
}

func TestNamedTokens(t *testing.T) {
	t.Parallel()
	m, keys := newMachineWithKeys(t)
	addKey(t, keys, "shop:", segment.Spec{Family: true})
	addKey(t, keys, "invoice", segment.Spec{Ordered: true})
	addKey(t, keys, "payroll", segment.Spec{})
	s := m.Serve("--token-file", m.WriteFile("tokens", "\uFEFF# Teams\r\n"+
		"name=shop token=shop-secret keys=shop:\r\nname=web token=web-secret snowflake\r\n"+
		"name=batch token=batch-secret rate=1 burst=1000\r\nname=till token=till-secret rate=1 burst=1000\r\nbare-secret\r\n"),
		"--admin-token-file", m.WriteFile("admins", "name=ops token=ops-secret\nname=viewer token=viewer-secret read-only\n"))

	const ok, forbidden, limited = "200 OK", "403 PermissionDenied NOPERM", "429 ResourceExhausted TRYAGAIN"
	expect := func(token, key string, count int32, words string) {
		t.Helper()
		for way, word := range everyWayIn(t, s, token, key, count) {
			if !strings.Contains(words, word) {
				t.Errorf("%s with %s: got %s, want %s", way, token, word, words)
			}
		}
	}
	expect("shop-secret", "shop:1", 1, ok)
	expect("shop-secret", "payroll", 1, forbidden)
	expect("shop-secret", "absent", 1, forbidden)
	expect("shop-secret", "", 1, forbidden)
	expect("web-secret", "", 1, ok)
	expect("web-secret", "shop:2", 1, forbidden)
	expect("bare-secret", "", 1, ok)
	expect("ops-secret", "", 1, "401 Unauthenticated WRONGPASS")
	if r := s.Get("/v1/info?key=payroll", bearer("shop-secret")); r.Status != 403 || redisWith(t, s, "shop-secret").Exists(t.Context(), "payroll").Err() == nil {
		t.Errorf("a token learnt of another team's key: %s", r.Body)
	}
	if first := s.IDs("/v1/segment/payroll", bearer("bare-secret"))[0]; first != 1 {
		t.Errorf("refused requests used IDs up to %d", first)
	}

	expect("batch-secret", "", 1001, forbidden)
	expect("batch-secret", "absent", 900, "404 NotFound NOKEY") // and so costs nothing
	requireContains(t, s.Do("POST", "/v1/runs/segment?key=payroll&count=900&min_count=1", "", bearer("batch-secret")).Body, `"count":500,`)
	s.IDs("/v1/snowflake?count=400", bearer("batch-secret"))
	expect("batch-secret", "", 900, limited)
	expect("batch-secret", "payroll", 900, limited)
	loadAPIContract(t).call(s, 429, "POST /v1/runs/snowflake?count=900", bearer("batch-secret"))
	loadAPIContract(t).call(s, 403, "GET /v1/snowflake", bearer("shop-secret"))

	// A command that is refused must not cost an ordered key the IDs that it asked for.
	pipe := redisWith(t, s, "till-secret").Pipeline()
	for range 3 {
		pipe.IncrBy(t.Context(), "invoice", 900)
	}
	if _, err := pipe.Exec(t.Context()); err == nil || s.IDs("/v1/segment/invoice", bearer("bare-secret"))[0] != 901 {
		t.Errorf("the pipeline gave %v, or left a gap", err)
	}

	for line, want := range map[string]int{
		"GET status": 200, "GET keys": 200, "POST keys/preview": 200,
		"POST keys": 403, "POST keys/set": 403, "POST keys/advance": 403, "POST keys/retire": 403, "POST keys/revive": 403,
	} {
		method, path, _ := strings.Cut(line, " ")
		if r := s.Do(method, "/v1/admin/"+path, `{"key": "new"}`, bearer("viewer-secret")); r.Status != want {
			t.Errorf("%s with a read-only token: %d %s", line, r.Status, r.Body)
		}
	}
	m.Must("keys", "create", "new", "--server", s.URL, "--admin-token-file", "admins")

	scrape := s.Get("/metrics").Body
	for series, want := range map[string]float64{
		`firn_token_ids_total{token="shop"}`:                                             9,
		`firn_token_ids_total{token="batch"}`:                                            900,
		`firn_token_requests_total{purpose="issuing",token="web"}`:                       17,
		`firn_token_refusals_total{code="rate_limited",purpose="issuing",token="batch"}`: 12,
		`firn_token_refusals_total{code="forbidden",purpose="admin",token="viewer"}`:     5,
	} {
		if got := scrapedValue(t, scrape, series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	requireContains(t, s.Log(), "token=ops", "token=shop", "token=batch", "token=viewer")
	if all := s.Log() + s.Banner() + scrape; strings.Contains(all, "-secret") {
		t.Errorf("a token is in:\n%s", all)
	}
}

// mountSecret delivers files as Kubernetes does: each is a link through "..data", which is swapped for another folder.
func mountSecret(t *testing.T, mount string, files map[string]string) {
	t.Helper()
	version := t.TempDir()
	steps := []error{os.Symlink(version, filepath.Join(mount, "..data_tmp"))}
	for name, content := range files {
		_ = os.Symlink(filepath.Join("..data", name), filepath.Join(mount, name)) // it is there after the first time
		steps = append(steps, os.WriteFile(filepath.Join(version, name), []byte(content), 0o600))
	}
	for _, err := range append(steps, os.Rename(filepath.Join(mount, "..data_tmp"), filepath.Join(mount, "..data"))) {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTokensAndCertificateChangeWithNoFailedCall(t *testing.T) {
	t.Parallel()
	m, keys := newMachineWithKeys(t)
	addKey(t, keys, "order", segment.Spec{})
	oldCert, oldKey := testCertificate()
	newEnd := time.Now().Add(90 * 24 * time.Hour).Truncate(time.Second)
	newCert, newKey := newCertificate(newEnd)
	mount := func(tokens string, cert, key []byte) {
		mountSecret(t, m.Home, map[string]string{"tokens": tokens, "tls.crt": string(cert), "tls.key": string(key)})
	}
	mount("old-secret\n", oldCert, oldKey)
	s := m.Serve("--token-file", "tokens", "--tls-cert", "tls.crt", "--tls-key", "tls.key")
	trust := &tls.Config{RootCAs: testAuthority()}
	trust.RootCAs.AppendCertsFromPEM(newCert)
	s.Client.Transport = &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}
	connectRedis := func(password string) *redis.Client {
		rdb := redis.NewClient(&redis.Options{Addr: s.RESP, Password: password, TLSConfig: trust, PoolSize: 1, MaxRetries: -1, ReadTimeout: patience})
		t.Cleanup(func() { rdb.Close() })
		return rdb
	}

	// One caller shakes hands for each call, and the other keeps its connection.
	startCallers := func(token string) (stop func()) {
		var (
			running sync.WaitGroup
			stopped atomic.Bool
		)
		rdb := connectRedis(token)
		running.Go(func() {
			for first := true; first || !stopped.Load(); first = false {
				_, err := s.TryIDs("/v1/snowflake", bearer(token))
				if err := cmp.Or(err, rdb.Incr(t.Context(), "order").Err()); err != nil {
					t.Errorf("with %s: %v", token, err)
					return
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
		return func() { stopped.Store(true); running.Wait() }
	}
	awaitSeries := func(series string, want float64) {
		t.Helper()
		eventually(t, fmt.Sprint(series, " is ", want), func() bool { return scrapedValue(t, s.Get("/metrics").Body, series) == want })
	}
	hangUp := func() {
		if err := s.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
	}

	stopOld := startCallers("old-secret")
	defer stopOld()
	hangUp()
	eventually(t, "the signal is answered", func() bool { return strings.Contains(s.Log(), "nothing to reload") })
	mount("old-secret\nnew-secret\n", newCert, newKey) // and no signal
	awaitSeries("firn_certificate_end_timestamp_seconds", float64(newEnd.Unix()))
	eventually(t, "the new token works", func() bool { return s.Get("/v1/snowflake", bearer("new-secret")).Status == 200 })
	for _, address := range []string{s.Addr(), s.GRPC, s.RESP} {
		conn, err := tls.Dial("tcp", address, trust)
		if err != nil || !conn.ConnectionState().PeerCertificates[0].NotAfter.Equal(newEnd) {
			t.Fatalf("%s does not show the new certificate: %v", address, err)
		}
		conn.Close()
	}
	defer startCallers("new-secret")()

	expiredCert, expiredKey := newCertificate(time.Now().Add(-time.Minute))
	for _, bad := range []struct {
		tokens    string
		cert, key []byte
		logged    []string
	}{
		{"", newCert, oldKey, []string{"is empty", "does not match"}},
		{"old-secret\nname=new tokn=new-secret", expiredCert, expiredKey, []string{"line 2", "valid only from"}},
	} {
		mount(bad.tokens, bad.cert, bad.key)
		hangUp()
		for _, words := range bad.logged {
			eventually(t, "the log has "+words, func() bool { return strings.Contains(s.Log(), words) })
		}
		awaitSeries(`firn_reload_failing{what="tokens"}`, 1)
		awaitSeries(`firn_reload_failing{what="certificate"}`, 1)
	}

	stopOld()
	open := connectRedis("old-secret")
	if err := open.Incr(t.Context(), "order").Err(); err != nil {
		t.Fatal(err)
	}
	mount("new-secret", newCert, newKey)
	hangUp()
	eventually(t, "the old token is refused", func() bool { return s.Get("/v1/snowflake", bearer("old-secret")).Status == 401 })
	requireContains(t, fmt.Sprint(open.Incr(t.Context(), "order").Err()), "NOAUTH")
	awaitSeries(`firn_reload_failing{what="tokens"}`, 0)
	awaitSeries(`firn_reload_failing{what="certificate"}`, 0)
	if strings.Contains(s.Log(), "-secret") {
		t.Error("a token is in the log")
	}
}

func TestTokenFromAPipeOutlastsAReload(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cmd := m.Command("serve", "--token-file", "/dev/stdin")
	cmd.Stdin = strings.NewReader("piped-secret\n")
	s := m.Start(cmd).Await()
	if err := s.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the signal is answered", func() bool { return strings.Contains(s.Log(), `"nothing to reload" what=tokens`) })
	s.IDs("/v1/snowflake", bearer("piped-secret"))
	s.Stop()
}

func TestSystemdRestartsACrashedServer(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "GOTRACEBACK="+deployedLine(t, "firn.service", "Environment=GOTRACEBACK="))
	s := m.Start(m.Program("sh", "-c", `ulimit -c "$1" && exec "$0" serve`, binaryPath(t), deployedLine(t, "firn.service", "LimitCORE="))).Await()
	if err := s.Process.Signal(syscall.SIGSEGV); err != nil { // Go ends as it does after a panic
		t.Fatal(err)
	}
	if code := strconv.Itoa(s.Wait()); code == "0" || code == deployedLine(t, "firn.service", "RestartPreventExitStatus=") {
		t.Errorf("a crash ends with exit code %s, after which the unit does not restart", code)
	}
}
