package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

func dialHTTP(t *testing.T, s *server) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return conn
}

func TestJavaScriptKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	node := testserver.Program(t, "node")
	m := newMachine(t)
	m.Must("keys", "create", "order", "--start", "9007199254740993")
	s := m.Serve()
	var replies strings.Builder
	for _, path := range []string{"/v1/snowflake?count=50", "/v1/segment/order?count=3", "/v1/inspect/18446744073709551615", "/v1/segment/absent"} {
		replies.WriteString(s.Get(path).Body + "\n")
	}
	for _, command := range []string{"inspect 9007199254740993", "range 2024-01-01 2024-01-02", "layouts", "keys list", "workers"} {
		replies.WriteString(m.Must(append(strings.Fields(command), "--json")...))
	}
	cmd := m.Program(node, "-e", `for (const line of fs.readFileSync(0, "utf8").trim().split("\n")) console.log(JSON.stringify(JSON.parse(line)))`)
	cmd.Stdin = strings.NewReader(replies.String())
	if r := m.Finish(cmd); r.Stdout != replies.String() {
		t.Errorf("node turned\n%s\ninto\n%s%s", &replies, r.Stdout, r.Stderr)
	}
	requireContains(t, replies.String(), `"9007199254740995"`)
}

func TestBatchSize(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Must("keys", "create", "order")
	s := m.Serve()
	for _, path := range []string{"/v1/snowflake", "/v1/segment/order"} {
		for _, count := range []string{"0", "-1", "abc", "1.5", "100001", "1000000000", "99999999999999999999"} {
			if r := s.Get(path + "?count=" + count); r.Status != http.StatusBadRequest || !strings.Contains(r.Body, "1 to 100000") {
				t.Errorf("%s, count %s: %+v", path, count, r)
			}
		}
		ids := s.IDs(path + "?count=100000")
		requireDistinct(t, ids)
		if len(ids) != 100_000 || path == "/v1/segment/order" && ids[0] != 1 {
			t.Errorf("%s gave %d IDs from %d", path, len(ids), ids[0])
		}
	}
}

func TestHTTPWithTLSAndToken(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cert, key := m.Certificate()
	s := m.Serve("--tls-cert", cert, "--tls-key", key, "--token-file", m.WriteFile("token", "hunter2\r\n"), "--log-level", "debug")
	requireContains(t, s.URL, "https://")
	s.IDs("/v1/snowflake", "Authorization: Bearer hunter2")
	for _, header := range []string{"X-Other: 1", "Authorization: Bearer hunter22"} {
		if r := s.Get("/v1/snowflake", header); r.Status != http.StatusUnauthorized || strings.Contains(r.Body, "hunter2") {
			t.Errorf("%s: %+v", header, r)
		}
	}
	plain := dialHTTP(t, s)
	fmt.Fprint(plain, "GET /v1/snowflake HTTP/1.0\r\nAuthorization: Bearer hunter2\r\n\r\n")
	if response, _ := io.ReadAll(plain); strings.Contains(string(response), "ids") {
		t.Errorf("without TLS: %q", response)
	}
	s.Stop()
	if output := s.Banner() + s.Log(); strings.Contains(output, "hunter2") {
		t.Errorf("the token is in:\n%s", output)
	}
}

func TestHTTPRefusesOversizedAndSlowClients(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cert, key := m.Certificate()
	s, secure := m.Serve("--log-level", "debug"), m.Serve("--tls-cert", cert, "--tls-key", key)
	const start = "POST /v1/snowflake HTTP/1.1\r\nHost: firn\r\nAuthorization: Bearer hunter2\r\n"
	clients := []struct {
		conn       net.Conn
		sent, want string
	}{
		{dialHTTP(t, s), start + "Content-Length: 1000000000\r\n\r\n", "413"},
		{dialHTTP(t, s), start + "Transfer-Encoding: chunked\r\n\r\nfffffff\r\n", "413"},
		{dialHTTP(t, s), start + "Cookie: " + strings.Repeat("x", 17<<10), "431"},
		{dialHTTP(t, s), start + "malformed\r\n\r\n", "400"},
		{dialHTTP(t, s), start, "408"},
		{dialHTTP(t, s), start + "Content-Length: 10\r\n\r\nhalf", "408"},
		{dialHTTP(t, s), "", "408"},
		{dialHTTP(t, secure), "", ""},
	}
	for _, client := range clients {
		fmt.Fprint(client.conn, client.sent)
	}
	s.IDs("/v1/snowflake")
	secure.IDs("/v1/snowflake")
	for _, client := range clients {
		response, err := io.ReadAll(client.conn)
		if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // a connection's error is not wrapped
			t.Fatalf("the server kept the connection that sent %.200q", client.sent)
		}
		if client.want != "" {
			requireContains(t, string(response), "HTTP/1.1 "+client.want, "application/problem+json")
		}
	}
	if strings.Contains(s.Log(), "hunter2") {
		t.Error("a refused request's token is in the log")
	}
}

func TestHTTPRefusesTooManyConnections(t *testing.T) {
	t.Parallel()
	s := newMachine(t).Serve("--max-connections", "2")
	status := func(conn net.Conn) int {
		fmt.Fprint(conn, "GET /v1/snowflake HTTP/1.1\r\nHost: firn\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	first, second := dialHTTP(t, s), dialHTTP(t, s)
	if got := []int{status(first), status(second), status(dialHTTP(t, s)), status(first)}; !slices.Equal(got, []int{200, 200, 503, 200}) {
		t.Fatalf("got the statuses %v", got)
	}
	second.Close()
	eventually(t, "a new connection is served", func() bool { return status(dialHTTP(t, s)) == http.StatusOK })
}

func TestHTTPServesOthersThroughAFloodOfUnknownKeys(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Must("keys", "create", "order")
	m.Must("keys", "create", "unused")
	s := m.Serve()
	var (
		flood sync.WaitGroup
		mu    sync.Mutex
		ids   []firn.ID
	)
	for caller := range 8 {
		flood.Go(func() {
			for i := range 400 {
				r, err := s.Try(http.MethodGet, fmt.Sprintf("/v1/segment/absent-%d-%d", caller, i), "")
				if err != nil || r.Status != http.StatusNotFound && r.Status != http.StatusServiceUnavailable {
					t.Errorf("an unknown key got %+v, %v", r, err)
					return
				}
				if i%20 != 0 {
					continue
				}
				got, err := s.TryIDs("/v1/segment/order")
				if err != nil {
					t.Error(err)
				}
				mu.Lock()
				ids = append(ids, got...)
				mu.Unlock()
			}
		})
	}
	flood.Wait()
	requireDistinct(t, ids)
	s.IDs("/v1/segment/unused")
}
