package respapi

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/snowflake"
)

func TestIncr(t *testing.T) {
	f := start(t, config.Config{})
	f.store.CreateKey(t, "last", math.MaxInt64-1)
	f.dial().expect(
		"INCR order", ":1",
		"incrby order 1", ":2",
		"IncrBy order 10", ":12",
		"INCRBY order 0", "-ERR invalid input: count must be a whole number from 1 to 100000…",
		"INCRBY order -1", "-ERR invalid input…",
		"INCRBY order 100001", "-ERR invalid input…",
		"INCRBY order 1.5", "-ERR invalid input…",
		"INCR", "-ERR wrong number of arguments for 'incr' command",
		"INCR order 5", "-ERR wrong number…",
		"INCR Order", `-NOKEY unknown key "Order": if it is new, create it first…`,
		`INCR "a\r\n:7"`, "-ERR invalid input…",
		`"a\r\n:7"`, "-ERR unknown command…",
		"SET order 1", `-ERR unknown command "SET"…`,
		"INCR order", ":13",
		"INCRBY order 100000", ":100013",
		"INCR last", ":9223372036854775806",
		"INCR last", "-EXHAUSTED…",
	)
}

func TestSnowflake(t *testing.T) {
	p := start(t, config.Config{}).dial()
	var last firn.ID
	for _, c := range []struct {
		command, header string
		count           int
	}{{"SNOWFLAKE", "$", 1}, {"snowflake 1", "*1 ", 1}, {"SNOWFLAKE 100000", "*100000 ", 100_000}} {
		p.send(c.command + "\r\n")
		reply, count := p.reply(), 0
		for word := range strings.FieldsSeq(reply) {
			if word[0] == '*' || word[0] == '$' {
				continue
			}
			id, err := firn.ParseID(word)
			if err != nil || id <= last {
				t.Fatalf("%s: got %q after %d", c.command, word, last)
			}
			last, count = id, count+1
		}
		if !strings.HasPrefix(reply, c.header) || count != c.count {
			t.Fatalf("%s: got %d IDs in %.40q", c.command, count, reply)
		}
	}
	if age := time.Since(snowflake.DefaultLayout().Decode(uint64(last)).Time); age.Abs() > rpctest.Patience {
		t.Errorf("the last ID is %s old", age)
	}
	p.expect("SNOWFLAKE 0", "-ERR invalid input…", "SNOWFLAKE 100001", "-ERR invalid input…")
}

func TestUnableToIssue(t *testing.T) {
	f := start(t, config.Config{Only: config.Segment})
	p := f.dial()
	p.expect("SNOWFLAKE", "-ERR snowflake IDs are switched off…")
	rpctest.Must(t, f.svc.Close())
	p.expect("INCR order", "-TRYAGAIN…")
}

func TestGreetings(t *testing.T) {
	f := start(t, config.Config{})
	p := f.dial()
	p.expect(
		"PING", "+PONG",
		"PING hi", "$2 hi",
		"ECHO hi", "$2 hi",
		"AUTH left-over-password", "+OK",
		"SELECT 0", "+OK",
		"SELECT 1", "-ERR DB index is out of range…",
		"CLIENT GETNAME", "$-1",
		"CLIENT SETINFO LIB-NAME go-redis", "+OK",
		"CLIENT ID", ":1",
		"CLIENT KILL ID 1", "-ERR unknown subcommand…",
		"COMMAND", "*0",
		"COMMAND COUNT", ":0",
		"CONFIG GET save", "*2 $4 save $0 ",
		"CONFIG GET maxmemory", "*0",
		"CONFIG SET save 1", "-ERR unknown subcommand…",
		"HELLO 4", "-NOPROTO…",
		"HELLO 3 SETNAME", "-ERR syntax error…",
		"HELLO", "*16 $6 server $4 firn $7 version $5 7.0.0 $5 proto :2 $2 id :1 $4 mode $10 standalone $4 role $6 master $7 modules *0 $5 space $16 "+f.svc.Space(),
		"HELLO 3", "%8 $6 server $4 firn $7 version $5 7.0.0 $5 proto :3…",
		"CLIENT GETNAME", "_",
		"COMMAND DOCS", "%0",
		"CONFIG GET *", "%3 …",
		"HELLO 2 SETNAME shop", "*16 …",
		"CLIENT GETNAME", "$4 shop",
		"CLIENT SETNAME web", "+OK",
		"CLIENT GETNAME", "$3 web",
	)
	p.send("INFO server\r\n")
	if info := p.reply(); !strings.Contains(info, "firn_version:1.2.3\r\n") || !strings.Contains(info, "loading:0\r\n") {
		t.Errorf("INFO gave %q", info)
	}
	p.send("INFO\r\n")
	if info := p.reply(); !strings.Contains(info, "\r\nfirn_space:"+f.svc.Space()+"\r\n") {
		t.Errorf("INFO gave %q", info)
	}
	p.send("QUIT\r\nINCR order\r\n")
	if rest := p.rest(); rest != "+OK\r\n" {
		t.Errorf("QUIT gave %q", rest)
	}
}

func TestToken(t *testing.T) {
	f := start(t, config.Config{Token: "s3cret"})
	f.dial().expect(
		"INCR order", "-NOAUTH…",
		"INCRBY order 2", "-NOAUTH…",
		"SNOWFLAKE", "-NOAUTH…",
		"MULTI", "-NOAUTH…",
		"HELLO 3", "-NOAUTH…",
		"AUTH s3cre", "-WRONGPASS the token is wrong: the password is the server's token",
		"AUTH ''", "-WRONGPASS…",
		"AUTH s3cret wrong", "-WRONGPASS…",
		"HELLO 3 AUTH default wrong", "-WRONGPASS…",
		"INCR order", "-NOAUTH…",
		"AUTH s3cret", "+OK",
		"INCR order", ":1",
	)
	f.dial().expect("AUTH anyone s3cret", "+OK", "INCR order", ":2")
	f.dial().expect("HELLO 3 AUTH default s3cret SETNAME shop", "%8 …", "INCR order", ":3")
}

func TestMulti(t *testing.T) {
	f := start(t, config.Config{})
	p, other := f.dial(), f.dial()
	p.expect("EXEC", "-ERR EXEC without MULTI", "DISCARD", "-ERR DISCARD without MULTI",
		"MULTI", "+OK", "INCR order", "+QUEUED", "MULTI", "-ERR MULTI calls can not be nested", "INCRBY order 5", "+QUEUED")
	other.expect("INCR order", ":1")
	p.expect(
		"EXEC", "*2 :2 :7",
		"MULTI", "+OK", "EXEC", "*0",
		"MULTI", "+OK", "INCR order", "+QUEUED", "DISCARD", "+OK",
		"MULTI", "+OK", "INCR order", "+QUEUED", "GET order", "-ERR unknown command…", "EXEC", "-EXECABORT…",
		"MULTI", "+OK", "INCR order", "+QUEUED", "INCR nope", "+QUEUED", "EXEC", "*2 :8 -NOKEY…",
		"MULTI", "+OK", "INCR order", "+QUEUED",
	)

	echo := encode("ECHO", strings.Repeat("x", 8000))
	reply := "+QUEUED"
	for sent := 0; reply == "+QUEUED" && sent < 2*maxQueueBytes; sent += len(echo) {
		p.send(echo)
		reply = p.reply()
	}
	if !strings.HasPrefix(reply, "-ERR a MULTI holds at most") {
		t.Fatalf("a full queue gave %q", reply)
	}
	p.expect("EXEC", "-EXECABORT…", "INCR order", ":9")
}
