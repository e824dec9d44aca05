package config

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

const serveGroups = StoreFlags | LayoutFlags | LeaseFlags | SegmentFlags | ServeFlags

// given is what a user gave a command: words, variables, and the text of a --config file.
type given struct {
	groups    Group // serveGroups if zero
	args, env []string
	file      string
}

func (g given) load(t testing.TB) (*Config, error) {
	t.Helper()
	if g.groups == 0 {
		g.groups = serveGroups
	}
	if g.file != "" {
		g.args = append(g.args, "--config", writeFile(t, "settings.properties", g.file))
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags, g.groups)
	if err := flags.Parse(g.args); err != nil {
		t.Fatal(err)
	}
	return Load(flags, g.env)
}

func (g given) must(t testing.TB) *Config {
	t.Helper()
	c, err := g.load(t)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// refused checks that loading fails with each of the parts, and never shows "hunter2".
func (g given) refused(t *testing.T, parts ...string) {
	t.Helper()
	_, err := g.load(t)
	if err == nil {
		t.Errorf("%+v was accepted", g)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%+v: want %q in: %v", g, part, err)
		}
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error shows a secret: %v", err)
	}
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func words(s ...string) []string { return s }

func TestDefaults(t *testing.T) {
	c := given{}.must(t)
	if c.HTTP != "127.0.0.1:6707" || c.GRPC != "127.0.0.1:7442" || c.RESP != "" || c.Store != "" || c.Namespace != "default" ||
		c.Layout != nil || c.Worker != nil || c.Width != 1 || c.LogLevel != slog.LevelInfo || !c.Issues(Snowflake) || !c.Issues(Segment) {
		t.Errorf("got %+v", c)
	}
	if c := (given{groups: StoreFlags}).must(t); c.LogLevel != slog.LevelWarn {
		t.Errorf("a command other than serve logs at %v", c.LogLevel)
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	c := given{
		args: words("--width", "3"),
		env:  words("FIRN_WIDTH=2", "FIRN_WORKER=2", "WORKER_ID=9", "REGION_ID= 7 ", "FIRN_DRAIN_DELAY="),
		file: "width=1\nworker=1\nregion=1\ndrain-delay=4s\n",
	}.must(t)
	if c.Width != 3 || *c.Worker != 2 || *c.Region != 7 || c.DrainDelay != 4*time.Second {
		t.Errorf("got width %d, worker %d, region %d, drain delay %v", c.Width, *c.Worker, *c.Region, c.DrainDelay)
	}
}

func TestWorkerZeroIsAPin(t *testing.T) {
	if c := (given{env: words("WORKER_ID=0")}).must(t); c.Worker == nil || *c.Worker != 0 {
		t.Errorf("got %v", c.Worker)
	}
}

func TestWrongSettingsAreNamedWithTheirOrigin(t *testing.T) {
	given{args: words("--width", "wide")}.refused(t, "--width", `"wide"`)
	given{env: words("FIRN_WIDTH=0")}.refused(t, "FIRN_WIDTH", "from 1")
	given{env: words("WORKER_ID=-1")}.refused(t, "WORKER_ID", `"-1"`)
	given{file: "max_window = 10"}.refused(t, `"max_window" in `, "settings.properties", "unit")
	given{args: words("--workers", "9-1")}.refused(t, "--workers", "LO-HI")
	given{args: words("--http", "6707")}.refused(t, "--http", "host:port")
	given{args: words("--advertise", "0.0.0.0:7442")}.refused(t, "--advertise")
	given{args: words("--layout", "twiter")}.refused(t, "--layout", "twitter")
	given{args: words("--namespace", "a/b")}.refused(t, "--namespace")
	given{env: words("FIRN_LOG_LEVEL=loud")}.refused(t, "FIRN_LOG_LEVEL", "debug")
	given{args: words("--workers", "0-7"), env: words("WORKER_ID=3")}.refused(t, "WORKER_ID", "--workers")
	given{args: words("--http", "off", "--grpc", "OFF")}.refused(t, "all off")
	given{args: words("--config", filepath.Join(t.TempDir(), "absent"))}.refused(t, "--config", "absent")
}

func TestAnEmptyValueNeverPicksTheIDSpace(t *testing.T) {
	given{env: words("FIRN_STORE=")}.refused(t, "FIRN_STORE", "empty")
	given{env: words("FIRN_CONFIG=")}.refused(t, "FIRN_CONFIG", "empty")
	given{file: "namespace="}.refused(t, "namespace", "empty")
	given{args: words("--token", "")}.refused(t, "--token", "empty")
}

func TestMisspeltNames(t *testing.T) {
	given{env: words("FIRN_STOR=mysql://u:hunter2@db/firn")}.refused(t, "FIRN_STOR", "environment", "did you mean FIRN_STORE?")
	given{env: words("FIRN_PORT=8080")}.refused(t, "FIRN_PORT")
	given{file: "admin-tokn=hunter2"}.refused(t, "admin-tokn", "settings.properties", "did you mean admin-token?")
	given{groups: StoreFlags, env: words("FIRN_WIDHT=2")}.refused(t, "did you mean FIRN_WIDTH?")
}

func TestKubernetesServiceVariablesAreLeftAlone(t *testing.T) {
	c := given{env: words(
		"FIRN_SERVICE_HOST=10.0.0.1", "FIRN_SERVICE_PORT=6707", "FIRN_SERVICE_PORT_HTTP=6707", "FIRN_PORT=tcp://10.0.0.1:6707",
		"FIRN_PORT_6707_TCP=tcp://10.0.0.1:6707", "FIRN_PORT_6707_TCP_ADDR=10.0.0.1", "FIRN_PORT_6707_TCP_PROTO=tcp",
		"FIRN_GRPC_PORT=tcp://10.0.0.2:7442", "FIRN_GRPC_SERVICE_HOST=10.0.0.2", "FIRNTEST_OTHER=1",
	)}.must(t)
	if c.GRPC != "127.0.0.1:7442" {
		t.Errorf("got %q", c.GRPC)
	}
}

func TestOtherCommandsSettingsAreNotRead(t *testing.T) {
	c := given{groups: StoreFlags, env: words("FIRN_TOKEN_FILE=absent", "FIRN_HTTP=:6707")}.must(t)
	if c.HTTP != "" {
		t.Errorf("got %q", c.HTTP)
	}
}

func TestAListenerBeyondLoopbackNeedsAStore(t *testing.T) {
	given{args: words("--http", ":6707")}.refused(t, "--http", "--store")
	given{env: words("FIRN_RESP=0.0.0.0:6380")}.refused(t, "FIRN_RESP", "--store")
	given{args: words("--grpc", "[::]:7442", "--worker", "1")}.refused(t, "--grpc", "--store")
	given{args: words("--http", ":6707", "--segment-store", "sqlite:keys.db")}.refused(t, "--store")
	given{args: words("--http", ":6707", "--store", "sqlite:firn.db")}.must(t)
	given{args: words("--http", ":6707", "--only", "segment", "--segment-store", "sqlite:keys.db")}.must(t)
	given{args: words("--http", "localhost:1", "--grpc", "[::1]:2", "--resp", "127.0.0.2:3")}.must(t)
}

func TestBlame(t *testing.T) {
	c := given{args: words("--worker", "99"), env: words("REGION_ID=1")}.must(t)
	cause := errors.New("too large")
	err := c.Blame(cause, "layout", "region", "worker")
	if !errors.Is(err, cause) || err.Error() != "REGION_ID, --worker: too large" {
		t.Errorf("got %v", err)
	}
}
