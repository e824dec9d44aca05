package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

// keyCommands go through every keys command, with their exit codes.
var keyCommands = []struct {
	line string
	code int
}{
	{"list", 0},
	{"create order --period year --digits 6 --zone Asia/Shanghai --format ORD-{yyyy}-{n}", 0},
	{"create invoice --ordered --json", 0},
	{"create ticket: --family", 0},
	{"create legacy --max 2147483647", 0},
	{"create ../a&key=b#c%20+订 --start 9007199254740993", 0},
	{"show ../a&key=b#c%20+订", 0},
	{"create order", 1},
	{"create ticket:x --family", 2},
	{"create --file keys.csv --json", 0},
	{"create --file keys.csv", 0},
	{"create --file keys.csv --step 5", 1},
	{"set legacy --step 7 --max 4294967295 --format L{n} --json", 0},
	{"set legacy --format L1{n}", 2},
	{"set user --max 5", 2},
	{"set absent --step 5", 1},
	{"advance legacy --to 500 --json", 0},
	{"advance legacy --to 5", 2},
	{"advance ticket:new --to 5", 1},
	{"retire invoice --json", 0},
	{"list", 0},
	{"list --retired --json", 0},
	{"list --limit 2", 0},
	{"list --prefix ticket:", 0},
	{"retire invoice --undo", 0},
	{"show order", 0},
	{"show ticket: --json", 0},
	{"show absent", 1},
}

func TestKeysCommandsPrintTheSameThroughAServer(t *testing.T) {
	t.Parallel()
	const file = "key,start,format\r\nuser,100,\r\nticket:acme,500,T{n}\r\n"
	direct, host := newMachine(t, "FIRN_LOG_LEVEL=error"), newMachine(t)
	cert, key := host.Certificate()
	s := host.Serve("--admin-token", "hunter2", "--tls-cert", cert, "--tls-key", key)
	remote := newMachine(t, "FIRN_SERVER="+s.URL, "FIRN_TLS_CA="+cert, "FIRN_ADMIN_TOKEN_FILE="+host.WriteFile("token", "hunter2\r\n"))
	direct.WriteFile("keys.csv", file)
	remote.WriteFile("keys.csv", file)
	direct.Must("store", "init")

	place := regexp.MustCompile(`of (store|server) \S+`)
	for _, command := range keyCommands {
		args := strings.Fields("keys " + command.line)
		want, got := direct.Run(args...), remote.Run(args...)
		want.Stderr, got.Stderr = place.ReplaceAllString(want.Stderr, ""), place.ReplaceAllString(got.Stderr, "")
		if got != want || got.Code != command.code || got.Stdout+got.Stderr == "" {
			t.Errorf("firn keys %s, on the store:\n%v\nthrough a server:\n%v", command.line, want, got)
		}
	}
	if got, want := host.Must("keys", "list", "--json"), direct.Must("keys", "list", "--json"); got != want {
		t.Errorf("the server's store has:\n%swant:\n%s", got, want)
	}

	caller := newMachine(t, "FIRN_SERVER="+s.GRPC, "FIRN_TLS_CA="+cert)
	for line, code := range map[string]int{"order --labels -n 2": 0, "legacy --labels": 0, "invoice -n 2": 0, "ticket:new": 0, "user --labels": 2} {
		args := strings.Fields("next " + line)
		if want, got := direct.Run(args...), caller.Run(args...); got.Stdout != want.Stdout || got.Code != code || want.Code != code {
			t.Errorf("firn next %s, on the store:\n%v\nthrough a server:\n%v", line, want, got)
		}
	}
}

func TestKeysCommandsNeedTheRightServerAndToken(t *testing.T) {
	t.Parallel()
	host := newMachine(t, "FIRN_STORE=sqlite:a.db", "FIRN_MIRROR=sqlite:b.db")
	space := strings.TrimSpace(host.Must("store", "init"))
	s := host.Serve("--admin-token", "hunter2", "--token", "hunter2-ids")
	remote := newMachine(t)
	for flags, want := range map[string]string{
		s.URL:                                            "wants its admin token",
		s.URL + " --admin-token hunter2-ids":             "refuses the token",
		s.URL + "/v1 --admin-token hunter2":              "check --server",
		s.URL + " --admin-token hunter2 --space abc":     space,
		"http://" + s.GRPC + " --admin-token hunter2":    "HTTP listener",
		"https://" + s.Addr() + " --admin-token hunter2": "https:// just if it has TLS",
	} {
		got := remote.Run(strings.Fields("keys create order --server " + flags)...)
		if got.Code != 1 || !strings.Contains(got.Stderr, want) || strings.Contains(got.Stderr, "hunter2") {
			t.Errorf("--server %s: %v\nwant %q", flags, got, want)
		}
	}
	remote = remote.With("FIRN_SERVER="+s.URL, "FIRN_ADMIN_TOKEN=hunter2", "FIRN_SPACE="+space)
	if got := remote.Run("keys", "create", "caf\xe9"); got.Code != 2 {
		t.Errorf("a name that is not UTF-8: %v", got)
	}
	if listed := host.Must("keys", "list"); listed != "" {
		t.Errorf("the refused commands created:\n%s", listed)
	}
	if got := remote.Run("keys", "create", "t:", "--family", "--log-level", "debug"); got.Code != 0 || strings.Contains(got.Stderr, "WARN") ||
		strings.Contains(got.Stderr+s.Log(), "hunter2") {
		t.Errorf("a family with a mirror: %v", got)
	}
}

func TestKeysCommandsAgainstAReleasedServer(t *testing.T) {
	t.Parallel()
	host := newMachine(t).Released()
	s := host.Serve("--admin-token", "hunter2")
	remote := newMachine(t, "FIRN_SERVER="+s.URL, "FIRN_ADMIN_TOKEN=hunter2")
	remote.Must("keys", "create", "plain", "--start", "5", "--step", "7")
	remote.Must("keys", "advance", "plain", "--to", "50")
	remote.WriteFile("keys.csv", "key,ordered\na,no\nb,yes\n")
	for _, line := range []string{
		"create a --period day", "create a --ordered", "create a --family", "create a --max 9", "create a --format A{n}", "create --file keys.csv",
		"set plain --step 9", "retire plain", "show plain", "list", "advance plain --to 90 --json",
	} {
		if got := remote.Run(strings.Fields("keys " + line)...); got.Code != 1 || !strings.Contains(got.Stderr, "too old") {
			t.Errorf("firn keys %s: %v", line, got)
		}
	}
	for _, args := range [][]string{{"keys", "list"}, {"keys", "list", "--json"}} {
		if got, want := newMachine(t, host.Env...).Must(args...), host.Must(args...); got != want {
			t.Errorf("the present listing is:\n%sand the released one:\n%s", got, want)
		}
	}
	if got := host.Must("keys", "list", "--json"); got != `{"key":"plain","mark":"50","step":7,"halted":false}`+"\n" {
		t.Errorf("the store has:\n%s", got)
	}
}

func TestAFileOfKeysIsCreatedAndListedOnEveryStore(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 120 { // more than the smallest page
		names = append(names, fmt.Sprintf("tenant:%03d", i))
	}
	file := strings.Join(names, "\n")
	for _, kind := range testserver.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			m := newMachine(t, "FIRN_STORE="+testserver.Shared(t, kind).URL(t))
			for _, want := range []string{"Created 120 keys.", "Passed over 120 keys"} {
				requireContains(t, m.Pipe(file, "keys", "create", "--file", "-", "--max", "999").Stderr, want)
			}
			name := regexp.MustCompile(`tenant:\d+`)
			if got := name.FindAllString(m.Must("keys", "list"), -1); strings.Join(got, "\n") != file {
				t.Errorf("listed %v", got)
			}
			var paged strings.Builder
			for cursor, more := "", true; more; {
				page := m.Run("keys", "list", "--limit", "50", "--cursor", cursor)
				_, cursor, more = strings.Cut(page.Stderr, "--cursor ")
				paged.WriteString(page.Stdout)
			}
			if got := name.FindAllString(paged.String(), -1); strings.Join(got, "\n") != file {
				t.Errorf("listed in pages %v", got)
			}
		})
	}
}

func TestAFileThatLeafsTableCannotHoldCreatesNothing(t *testing.T) {
	t.Parallel()
	database := testserver.Shared(t, testserver.MySQL).Database(t)
	if _, err := database.DB.Exec(createLeafTable); err != nil {
		t.Fatal(err)
	}
	m := newMachine(t, "FIRN_STORE="+database.URL, "FIRN_SEGMENT_TABLE=leaf_alloc")
	refused := m.Pipe("key,ordered\na,no\nb,yes\n", "keys", "create", "--file", "-")
	requireContains(t, refused.Stderr, "line 3", "another system's table")
	for _, want := range []string{"Created 2 keys.", "Passed over 2 keys"} {
		requireContains(t, m.Pipe("key,start,step\na,5,7\nB,,\n", "keys", "create", "--file", "-").Stderr, want)
	}
	if got := m.Must("keys", "list"); got != "KEY  MARK  STEP  STATE\nB    1     1000  ok\na    5     7     ok\n" {
		t.Errorf("the table has:\n%s", got)
	}
}
