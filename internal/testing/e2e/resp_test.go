package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

func dialRedis(t *testing.T, options *redis.Options) *redis.Client {
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = patience, patience, patience
	c := redis.NewClient(options)
	t.Cleanup(func() { c.Close() })
	return c
}

func respPort(s *server) string {
	_, port, _ := net.SplitHostPort(s.RESP)
	return port
}

func TestRESPWithRedisTools(t *testing.T) {
	t.Parallel()
	cli, benchmark := testserver.Program(t, "redis-cli"), testserver.Program(t, "redis-benchmark")
	m := newMachine(t, "FIRN_RESP=127.0.0.1:0")
	m.Must("keys", "create", "order")
	m.Must("keys", "create", "counter:__rand_int__")
	run := func(s *server, path, input string, args ...string) string {
		t.Helper()
		cmd := m.Program(path, append([]string{"-h", "127.0.0.1", "-p", respPort(s)}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		r := m.Finish(cmd)
		if r.Code != 0 || r.Stderr != "" {
			t.Fatalf("%s %v: %v", path, args, r)
		}
		return r.Stdout
	}

	s := m.Serve()
	if out := run(s, cli, "INCR order\nINCRBY order 10\n"); out != "1\n11\n" {
		t.Errorf("got %q", out)
	}
	if ids := parseIDs(t, run(s, cli, "", "-3", "SNOWFLAKE", "3")); len(ids) != 3 {
		t.Errorf("got %v", ids)
	}
	requireContains(t, run(s, cli, "", "INCR", "nope"), "NOKEY", "firn keys create")
	requireContains(t, run(s, cli, "INCR order\r\nINCR order\r\n", "--pipe"), "errors: 0, replies: 2")

	for _, pipeline := range []string{"1", "16"} {
		requireContains(t, run(s, benchmark, "", "-t", "incr,ping", "-n", "1600", "-c", "1", "-P", pipeline, "--csv"), `"INCR"`, `"PING_INLINE"`)
	}
	if out := run(s, cli, "", "INCR", "counter:__rand_int__"); out != "3201\n" {
		t.Errorf("after 3,200 INCRs came %q", out)
	}

	secure, cert := serveSecurely(m)
	requireContains(t, run(secure, cli, "", "--tls", "--cacert", cert, "SNOWFLAKE"), "NOAUTH")
	requireDistinct(t, parseIDs(t, run(secure, cli, "", "--tls", "--cacert", cert, "--no-auth-warning", "-a", "s3cret", "SNOWFLAKE")))
}

func TestRESPWithGoRedis(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "FIRN_RESP=127.0.0.1:0")
	m.Must("keys", "create", "order")
	s, _ := serveSecurely(m)
	ctx, trust := t.Context(), &tls.Config{RootCAs: testAuthority()}

	var last int64
	expect := func(cmd *redis.IntCmd, count int64) {
		t.Helper()
		if last += count; cmd.Val() != last {
			t.Fatalf("%v, want %d", cmd, last)
		}
	}
	for _, options := range []*redis.Options{{Protocol: 2}, {Protocol: 3, Username: "shop", ClientName: "web"}} {
		options.Addr, options.Password, options.TLSConfig = s.RESP, "s3cret", trust
		c := dialRedis(t, options)
		expect(c.Incr(ctx, "order"), 1)
		for _, pipe := range []redis.Pipeliner{c.Pipeline(), c.TxPipeline()} {
			one, many := pipe.Incr(ctx, "order"), pipe.IncrBy(ctx, "order", 5000)
			if _, err := pipe.Exec(ctx); err != nil {
				t.Fatal(err)
			}
			expect(one, 1)
			expect(many, 5000)
		}
		if ids, err := c.Do(ctx, "SNOWFLAKE", 3).Int64Slice(); err != nil || len(ids) != 3 {
			t.Errorf("got %v, %v", ids, err)
		}
	}
	wrong := dialRedis(t, &redis.Options{Addr: s.RESP, Password: "guess", TLSConfig: trust})
	requireContains(t, wrong.Incr(ctx, "order").String(), "WRONGPASS")
	s.Stop() // with connections still open
}

// TestExpireAnswersAsRedisDoes compares the first reply about a key, when neither server has an expiry for it.
func TestExpireAnswersAsRedisDoes(t *testing.T) {
	t.Parallel()
	original := dialRedis(t, &redis.Options{Addr: testserver.Shared(t, testserver.Redis).Addr})
	m, keys := newMachineWithKeys(t)
	addKey(t, keys, "expiring:", segment.Spec{Family: true})
	ours := dialRedis(t, &redis.Options{Addr: m.Serve().RESP})

	commands := []string{"TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME", "PERSIST", "EXISTS", "TTL 1", "EXPIRE", "EXPIRE soon", "EXPIRE 1.5", "EXPIRE -1"}
	for _, name := range []string{"EXPIRE", "PEXPIRE", "EXPIREAT", "pexpireat"} {
		for _, options := range []string{"", "NX", "xx", "GT", "LT", "XX LT", "XX GT", "NX XX", "NX LT", "GT LT", "NEVER"} {
			commands = append(commands, name+" 4000000000000 "+options)
		}
	}
	for _, command := range commands {
		for _, used := range []bool{true, false} {
			words := strings.Fields(command)
			args := []any{words[0], "expiring:" + rand.Text()}
			for _, word := range words[1:] {
				args = append(args, word)
			}
			answer := func(c *redis.Client) string {
				if used {
					c.Do(t.Context(), "INCR", args[1])
				}
				return fmt.Sprint(c.Do(t.Context(), args...).Result())
			}
			if got, want := answer(ours), answer(original); got != want {
				t.Errorf("%s, after an INCR %t: got %s, want %s", command, used, got, want)
			}
		}
	}
}

const redisPyScript = `
import redis, sys
r = redis.Redis("127.0.0.1", int(sys.argv[1]), password="s3cret", client_name="shop", ssl=True, ssl_ca_certs=sys.argv[2])
print(r.ping(), r.incr("order"), r.incr("order", 10), len(r.execute_command("SNOWFLAKE", 3)), r.info()["role"])
print(r.pipeline().incr("order").incr("order").execute(), r.pipeline(transaction=False).incr("order").execute())
try:
    r.pipeline().incr("order").get("order").execute()
except redis.ResponseError as refusal:
    print("GET" in str(refusal), r.incr("order"))
`

func TestRESPWithRedisPy(t *testing.T) {
	t.Parallel()
	const python = "/usr/bin/python3" // the one that sees Debian's packages
	m := newMachine(t, "FIRN_RESP=127.0.0.1:0")
	if m.Finish(m.Program(python, "-c", "import redis")).Code != 0 {
		testserver.Missing(t, "python3-redis")
	}
	m.Must("keys", "create", "order")
	s, cert := serveSecurely(m)
	r := m.Finish(m.Program(python, "-c", redisPyScript, respPort(s), cert))
	if want := "True 1 11 3 master\n[12, 13] [14]\nTrue 15\n"; r.Stdout != want {
		t.Errorf("want %q, got %v", want, r)
	}
}
