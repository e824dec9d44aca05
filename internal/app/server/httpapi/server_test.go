package httpapi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// A fixture is a server on loopback with the key "order", which starts at 1.
type fixture struct {
	*Server
	t    testing.TB
	addr string
}

func start(t testing.TB, cfg config.Config, extra fasthttp.RequestHandler) fixture {
	t.Helper()
	cfg.Namespace = "test"
	st, logger := new(store.Memory), slog.New(slog.DiscardHandler)
	set := &stores.Set{Config: &cfg, Logger: logger, Main: stores.Home{Store: st}}
	if cfg.SegmentTable != "" {
		set.KeyStore = set.Main // stands in for the table
	}
	svc, err := service.Open(t.Context(), service.Options{Stores: set})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { svc.Close() })
	if err := svc.DefineKey("order", segment.Spec{Start: 1, Step: 1_000_000}); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	f := fixture{New(svc, extra, logger), t, listener.Addr().String()}
	go func() { _ = f.Serve(listener) }()
	return f
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (f fixture) dial() net.Conn {
	f.t.Helper()
	conn, err := net.Dial("tcp", f.addr)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

// send writes "METHOD /path" as it is, then headers, and after an empty string the body.
func (f fixture) send(line string, rest ...string) reply {
	f.t.Helper()
	headers, body, _ := strings.Cut("\r\n"+strings.Join(append([]string{"Host: test"}, rest...), "\r\n"), "\r\n\r\n")
	if body != "" {
		headers += fmt.Sprintf("\r\nContent-Length: %d", len(body))
	}
	conn := f.dial()
	defer conn.Close()
	fmt.Fprintf(conn, "%s HTTP/1.1%s\r\n\r\n%s", line, headers, body)
	method, _, _ := strings.Cut(line, " ")
	return readReply(f.t, conn, method)
}

func readReply(t testing.TB, r io.Reader, method string) reply {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(r), &http.Request{Method: method})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(body)}
}

func (r reply) isIDs(t *testing.T, contentType, pattern string) {
	t.Helper()
	if r.status != 200 || r.header.Get("Content-Type") != contentType || r.header.Get("Cache-Control") != "no-store" ||
		!regexp.MustCompile(`\A`+pattern+`\z`).MatchString(r.body) {
		t.Errorf("got %.300v, want %s matching %q", fmt.Sprint(r), contentType, pattern)
	}
}

func (r reply) isProblem(t *testing.T, status int, code, detail string) {
	t.Helper()
	var got problem
	if err := json.Unmarshal([]byte(r.body), &got); err != nil || r.header.Get("Content-Type") != typeProblem ||
		r.status != status || got.Status != status || got.Code != code || !strings.Contains(got.Detail, detail) {
		t.Errorf("got %v, want problem %d %s with %q", r, status, code, detail)
	}
	if (r.header.Get("Retry-After") != "") != (status == 503) || (r.header.Get("WWW-Authenticate") != "") != (status == 401) {
		t.Errorf("status %d came with the headers %v", status, r.header)
	}
}

func TestV1Routes(t *testing.T) {
	f := start(t, config.Config{}, nil)
	f.send("GET /v1/snowflake").isIDs(t, typeJSON, `\{"ids":\["\d+"\]\}`)
	f.send("POST /v1/snowflake?count=2").isIDs(t, typeJSON, `\{"ids":\["\d+","\d+"\]\}`)
	f.send("GET /v1/snowflake?_=1&Count=2").isIDs(t, typeJSON, `\{"ids":\["\d+","\d+"\]\}`)
	f.send("GET /v1/segment/order?_=123", "Accept: application/json, text/plain, */*").isIDs(t, typeJSON, `\{"ids":\["1"\]\}`)
	f.send("GET /v1/segment/order", "Accept: text/plain").isIDs(t, typeText, "2\n")
	f.send("POST /v1/segment/order", "Accept: text/plain", "Content-Type: application/x-www-form-urlencoded", "", "count=2").isIDs(t, typeText, "3\n4\n")
	f.send("GET /v1/inspect/529448671641604103").isIDs(t, typeJSON, `\{"id":"529448671641604103","time":"2024-01-01T00:00:00.000Z",.*`)
	f.send("GET /v1/inspect/175928847299117063?layout=discord").isIDs(t, typeJSON, `.*"2016-04-30T11:18:25.796Z".*`)
}

func TestOddKeys(t *testing.T) {
	f := start(t, config.Config{}, nil)
	for i, key := range []string{"a/b", "a//b", "..", "a b", "a+b", "100%", "订单", "<script>", "a?b#c", "Order", "order/"} {
		first := int64(1000 * (i + 1))
		if err := f.svc.DefineKey(key, segment.Spec{Start: first, Step: 10}); err != nil {
			t.Fatal(err)
		}
		f.send("GET /v1/segment/"+url.PathEscape(key), "Accept: text/plain").isIDs(t, typeText, fmt.Sprintln(first))
		f.send("GET /snowflake/seg/"+url.PathEscape(key)).isIDs(t, "text/plain", fmt.Sprint(first+1))
	}
}

func TestProblems(t *testing.T) {
	f := start(t, config.Config{}, nil)
	f.send("GET /v2/ids").isProblem(t, 404, "no_route", "/v1/snowflake")
	f.send("GET /v1/segment/absent?count=5000").isProblem(t, 404, "unknown_key", "absent")
	f.send("GET /v1/segment/").isProblem(t, 400, "invalid", "key")
	f.send("GET /v1/segment/100%").isProblem(t, 400, "invalid", "%25")
	f.send("GET /v1/segment/%00").isProblem(t, 400, "invalid", "control")
	f.send("GET /v1/snowflake?count=").isProblem(t, 400, "invalid", "1 to 100000")
	f.send("POST /v1/snowflake", "Content-Type: application/json", "", `{"count":3}`).isProblem(t, 400, "invalid", "?count=")
	f.send("GET /v1/inspect/1e18").isProblem(t, 400, "invalid", "digits")
	f.send("GET /v1/inspect/1?layout=nope").isProblem(t, 400, "invalid", "nope")
	f.send("DELETE /v1/snowflake").isProblem(t, 405, "wrong_method", "GET or POST")
	f.send("POST /readyz").isProblem(t, 405, "wrong_method", "GET or HEAD")
	f.send("GET /v1/snowflake", "Cookie: "+strings.Repeat("x", maxHeaderBytes)).isProblem(t, 431, "too_large", "16384")
	f.send("POST /v1/snowflake", "Content-Length: 1000000000").isProblem(t, 413, "too_large", "16384")
	f.send("GET /v1/snowflake", "no colon here").isProblem(t, 400, "invalid", "HTTP")
	if r := f.send("HEAD /v1/segment/order"); r.status != 405 || r.header.Get("Allow") != "GET, POST" {
		t.Errorf("got %v", r)
	}
	f.send("GET /snowflake/seg/order").isIDs(t, "text/plain", "1")
	if f.svc.Overload().Memory.Bytes != 0 {
		t.Error("a failed request kept its memory")
	}
}

func TestRefusalIsAWholeReply(t *testing.T) {
	r := readReply(t, strings.NewReader(string(Refusal())), "GET")
	r.isProblem(t, 503, "unavailable", "--max-connections")
	if r.header.Get("Date") != "" {
		t.Errorf("got %v", r.header)
	}
}

func TestTheTokenGuardsEveryRouteThatIssues(t *testing.T) {
	f := start(t, config.Config{Token: "s3cret", AdminToken: "admin"}, nil)
	for _, path := range []string{
		"/v1/snowflake", "/v1/segment/order", "/snowflake/snow", "/snowflake/seg/order", "/api/snowflake/get/x", "/api/segment/get/order",
	} {
		f.send("GET "+path).isProblem(t, 401, "no_token", "Bearer")
		f.send("GET "+path, "Authorization: Bearer admin").isProblem(t, 401, "wrong_token", "wrong")
		if r := f.send("GET "+path, "authorization: Bearer s3cret"); r.status != 200 {
			t.Errorf("%s: %v", path, r)
		}
	}
	f.send("GET /v1/segment/absent").isProblem(t, 401, "no_token", "")
}

func TestHealth(t *testing.T) {
	f := start(t, config.Config{Token: "s3cret"}, nil)
	f.send("GET /readyz").isIDs(t, typeText, "ok\n")
	f.svc.Drain()
	f.send("GET /readyz").isProblem(t, 503, "unavailable", "shutting down")
	f.send("GET /healthz").isIDs(t, typeText, "ok\n")
}

func TestAPanicEndsOnlyItsRequest(t *testing.T) {
	f := start(t, config.Config{}, func(*fasthttp.RequestCtx) { panic("bug") })
	f.send("GET /extra").isProblem(t, 500, "internal", "log")
	f.send("GET /healthz").isIDs(t, typeText, "ok\n")
}

func TestLargeRepliesGiveTheirMemoryBack(t *testing.T) {
	f := start(t, config.Config{}, nil)
	for range 65 {
		f.send("GET /v1/segment/order?count=1001", "Accept: text/plain").isIDs(t, typeText, `(\d+\n){1000}\d+\n`)
	}
	// This client leaves in the middle of more replies than the kernel will buffer.
	conn := f.dial()
	fmt.Fprint(conn, strings.Repeat("GET /v1/segment/order?count=100000 HTTP/1.1\r\nHost: test\r\n\r\n", 30))
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	conn.Close()
	rpctest.Eventually(t, "all memory is given back", func() bool { return f.svc.Overload().Memory.Bytes == 0 })
	for _, bytes := range []int{admission.BudgetBytes / 2, admission.BudgetBytes * 3 / 8} {
		_, err := f.svc.Account(nil).Hold(t.Context(), bytes)
		rpctest.Must(t, err)
	}
	f.send("GET /v1/segment/order?count=1000", "Accept: text/plain").isIDs(t, typeText, `(\d+\n){1000}`)
	f.send("GET /v1/segment/order?count=5000").isProblem(t, 503, "unavailable", "ask for fewer")
}

func TestAnyLargeReplyCountsUntilItIsRead(t *testing.T) {
	page := strings.Repeat("x", 20<<20) // more than the kernel will buffer
	for _, setBody := range []func(*fasthttp.Response, []byte){(*fasthttp.Response).SetBody, (*fasthttp.Response).SetBodyRaw} {
		f := start(t, config.Config{}, func(ctx *fasthttp.RequestCtx) { setBody(&ctx.Response, []byte(page)) })
		conn := f.dial()
		fmt.Fprint(conn, "GET /page HTTP/1.1\r\nHost: test\r\n\r\n")
		rpctest.Eventually(t, "the page counts", func() bool { return f.svc.Overload().Memory.Bytes >= len(page) })
		if got := readReply(t, conn, "GET"); got.body != page {
			t.Errorf("got %d bytes", len(got.body))
		}
		rpctest.Eventually(t, "its memory is given back", func() bool { return f.svc.Overload().Memory.Bytes == 0 })
	}
}

func TestRepliesNameTheSpace(t *testing.T) {
	f := start(t, config.Config{}, nil)
	for _, path := range []string{"/v1/snowflake", "/v1/segment/order?count=2000", "/v1/segment/nope", "/v1/inspect/1", "/snowflake/snow", "/readyz"} {
		if got := f.send("GET " + path).header.Get("Firn-Space"); got == "" || got != f.svc.Space() {
			t.Errorf("%s names %q, want %q", path, got, f.svc.Space())
		}
	}
}

func TestOneIDAllocatesNothing(t *testing.T) {
	f := start(t, config.Config{Token: "s3cret"}, nil)
	for _, path := range []string{"/v1/snowflake", "/v1/segment/order?count=1", "/snowflake/snow", "/api/segment/get/order"} {
		f.allocatesNothing(path, "Authorization", "Bearer s3cret")
	}
}

func (f fixture) allocatesNothing(path, header, value string) {
	f.t.Helper()
	var ctx fasthttp.RequestCtx
	ctx.Request.SetRequestURI(path)
	ctx.Request.Header.Set(header, value)
	allocations := testing.AllocsPerRun(1000, func() {
		ctx.Response.Header.Reset()
		ctx.Response.SetBody(nil)
		f.handle(&ctx)
	})
	if allocations != 0 || ctx.Response.StatusCode() != 200 {
		f.t.Errorf("%s: %v allocations for %s", path, allocations, &ctx.Response)
	}
}

func FuzzRequest(f *testing.F) {
	server := start(f, config.Config{}, nil)
	f.Add("GET", "/v1/segment/or%64er?count=2", "")
	f.Add("POST", "/v1/snowflake", "count=3")
	f.Add("GET", "//api/segment/get/order.json;a=b", "")
	f.Add("POST", "/decodeSnowflakeId", "snowflakeId=1")
	f.Add("GET", "/v1/inspect/1?layout=time:41,worker:10,sequence:12,epoch=2020-01-01", "")
	f.Fuzz(func(t *testing.T, method, target, body string) {
		var ctx fasthttp.RequestCtx
		ctx.Request.Header.SetMethod(method)
		ctx.Request.Header.SetContentType("application/x-www-form-urlencoded")
		ctx.Request.SetRequestURI(target)
		ctx.Request.SetBodyString(body)
		server.handle(&ctx)
		status, contentType := ctx.Response.StatusCode(), string(ctx.Response.Header.ContentType())
		reply := ctx.Response.Body()
		if status >= 500 || (status >= 400) != (contentType == typeProblem) || strings.Contains(contentType, "json") && !json.Valid(reply) {
			t.Errorf("got %d, %s: %.200s", status, contentType, reply)
		}
	})
}
