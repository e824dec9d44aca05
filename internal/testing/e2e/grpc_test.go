package e2e

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/internal/testing/testserver"
)

func dialClient(t *testing.T, addresses []string, opts ...client.Option) *client.Client {
	t.Helper()
	c, err := client.New(addresses, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// serveSecurely starts a server with TLS and the token "s3cret", and returns its certificate's file too.
func serveSecurely(m *machine, args ...string) (s *server, certFile string) {
	certFile, keyFile := m.Certificate()
	return m.Serve(append(args, "--tls-cert", certFile, "--tls-key", keyFile, "--token-file", m.WriteFile("token", "s3cret\r\n"))...), certFile
}

func TestGRPCWithGrpcurl(t *testing.T) {
	t.Parallel()
	path := testserver.Program(t, "grpcurl")
	m := newMachine(t)
	m.Must("keys", "create", "order")
	s := m.Serve()
	grpcurl := func(args ...string) string {
		r := m.Finish(m.Program(path, args...))
		return r.Stdout + r.Stderr
	}
	call := func(method, request string) string { return grpcurl("-plaintext", "-d", request, s.GRPC, method) }

	requireContains(t, grpcurl("-plaintext", s.GRPC, "list"), "firn.v1.IDService", "grpc.health.v1.Health")
	requireContains(t, call("grpc.health.v1.Health/Check", `{}`), `"SERVING"`)
	var reply struct{ IDs []string }
	if out := call("firn.v1.IDService/Snowflake", `{"count":3}`); json.Unmarshal([]byte(out), &reply) != nil || len(reply.IDs) != 3 {
		t.Fatalf("want three IDs as strings, got %s", out)
	}
	requireContains(t, call("firn.v1.IDService/Inspect", `{"id":"`+reply.IDs[0]+`"}`), reply.IDs[0], `"sequence"`, `"value": "0"`)
	requireContains(t, call("firn.v1.IDService/Segment", `{"key":"order"}`), `"1"`)
	requireContains(t, call("firn.v1.IDService/Range", `{"key":"order","count":100000000}`), `"first": "2"`, `"count": 100000000`)
	requireContains(t, call("firn.v1.IDService/Segment", `{"key":"nope"}`), "NotFound", "firn keys create")
	requireContains(t, call("firn.v1.IDService/Snowflake", `{"count":0}`), "InvalidArgument", "1 to 100000")

	// The published file and the one that the server was built from describe the same thing.
	published, err := filepath.Abs("../../../proto")
	if err != nil {
		t.Fatal(err)
	}
	fromFile := []string{"-import-path", published, "-proto", "firn/v1/firn.proto"}
	for _, symbol := range []string{"IDService", "SnowflakeRequest", "SegmentRequest", "IDs", "RangeRequest", "RangeResponse", "KeySettings", "Refusal", "InspectRequest", "InspectResponse"} {
		served := grpcurl("-plaintext", s.GRPC, "describe", "firn.v1."+symbol)
		requireContains(t, served, symbol+" {")
		if file := grpcurl(append(fromFile, "describe", "firn.v1."+symbol)...); protoWords(file) != protoWords(served) {
			t.Errorf("run proto/generate: the file has\n%s\nand the server\n%s", file, served)
		}
	}

	secure, cert := serveSecurely(m)
	const method = "firn.v1.IDService/Snowflake"
	requireContains(t, grpcurl("-cacert", cert, secure.GRPC, method), "Unauthenticated")
	requireContains(t, grpcurl("-cacert", cert, "-H", "authorization: Bearer s3cret", secure.GRPC, method), `"ids"`)
}

var protoNoise = regexp.MustCompile(`//.*|\s`)

func protoWords(source string) string { return protoNoise.ReplaceAllString(source, "") }

func TestClientOverTLS(t *testing.T) {
	t.Parallel()
	s, _ := serveSecurely(newMachine(t))
	for name, c := range map[string]struct {
		tls     *tls.Config
		refusal string
	}{
		"trusted":      {&tls.Config{RootCAs: testAuthority()}, ""},
		"by its name":  {&tls.Config{RootCAs: testAuthority(), ServerName: "localhost"}, ""},
		"another name": {&tls.Config{RootCAs: testAuthority(), ServerName: "other.invalid"}, "not other.invalid"},
		"untrusted":    {nil, "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := dialClient(t, []string{s.GRPC}, client.WithTLS(c.tls), client.WithToken("s3cret")).NextID(t.Context())
			if c.refusal == "" && err != nil || c.refusal != "" && !errors.Is(err, firn.ErrUnavailable) {
				t.Fatalf("got %v", err)
			}
			requireContains(t, fmt.Sprint(err), c.refusal)
		})
	}
}

func TestReleasedAndPresentGRPCPeers(t *testing.T) {
	t.Parallel()
	url := testserver.Shared(t, testserver.SQLite).URL(t)
	m := newMachine(t, "FIRN_STORE="+url)
	released := m.Released()
	released.Must("keys", "create", "order")
	old := released.Serve()
	found, err := client.Discover(t.Context(), openRegistry(t, url).Store)
	if err != nil {
		t.Fatal(err)
	}
	defer found.Close()
	local, err := found.LocalKey("order")
	if err != nil {
		t.Fatal(err)
	}
	ids, err := local.AppendIDs(t.Context(), nil, 5000)
	if err != nil {
		t.Fatal(err)
	}

	present, space := m.Serve(), initSpace(m)
	next := func(m *machine, args ...string) {
		ids = append(ids, parseIDs(t, m.Must(append([]string{"next", "--key", "order", "-n", "30000"}, args...)...))...)
	}
	next(released, "--server", present.GRPC)
	next(m, "--server", old.GRPC)
	next(m, "--server", old.GRPC+","+present.GRPC, "--space", space)
	requireContains(t, m.Run("next", "--server", old.GRPC, "--space", space).Stderr, "names no ID space")

	old.Stop()
	eventually(t, "the client has found the present server", func() bool {
		ids, err = local.AppendIDs(t.Context(), ids, 500_000)
		return err == nil
	})
	requireDistinct(t, ids)
}

func TestNextFromServer(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Must("keys", "create", "order", "--start", "500")
	s, cert := serveSecurely(m)
	gone := m.Serve()
	gone.Kill()

	caller := newMachine(t, "FIRN_SERVER="+gone.GRPC+", "+s.GRPC, "FIRN_TLS_CA="+cert, "FIRN_TOKEN=s3cret")
	ids := parseIDs(t, caller.Must("next", "-n", "150000"))
	if requireDistinct(t, ids); len(ids) != 150_000 {
		t.Errorf("got %d IDs", len(ids))
	}
	space := initSpace(m)
	if out := caller.Must("next", "--key", "order", "-n", "2", "--space", space); out != "500\n501\n" {
		t.Errorf("got %q", out)
	}
	if files, err := os.ReadDir(caller.Home); err != nil || len(files) > 0 {
		t.Errorf("--server made a store of its own: %v, %v", files, err)
	}
	for _, c := range []struct {
		args  []string
		code  int
		words string
	}{
		{[]string{"--key", "nope"}, 1, "firn keys create"},
		{[]string{"--space", "other"}, 1, space},
		{[]string{"--token", "guess"}, 1, "--token"},
		{[]string{"--server", gone.GRPC}, 1, gone.GRPC},
		{[]string{"--server", s.URL}, 2, "not a URL"},
		{[]string{"--layout", "js"}, 2, "--layout"},
	} {
		r := caller.Run(append([]string{"next"}, c.args...)...)
		if r.Code != c.code || r.Stdout != "" {
			t.Errorf("%v: %v", c.args, r)
		}
		requireContains(t, r.Stderr, c.words)
	}
}
