package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/firn/firn/internal/testing/testserver"
)

// deployedLine returns what follows the prefix on a line of a file in deploy/.
func deployedLine(t *testing.T, file, prefix string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + prefix + `(.*?)\r?$`).FindStringSubmatch(repositoryFile(t, "deploy/"+file))
	if match == nil {
		t.Fatalf("%s has no %q", file, prefix)
	}
	return match[1]
}

// imageMachine has the image's variables, then the given ones, and no others.
// Listeners on every interface move to free loopback ports.
func imageMachine(t *testing.T, env ...string) *machine {
	t.Helper()
	m := newMachine(t)
	m.Env = slices.Concat(strings.Fields(deployedLine(t, "Dockerfile", "ENV ")), env)
	for i, pair := range m.Env {
		m.Env[i] = regexp.MustCompile(`=0\.0\.0\.0:\d+$`).ReplaceAllString(pair, "=127.0.0.1:0")
	}
	return m
}

// initSpace runs "firn store init args..." and returns the name that it prints.
func initSpace(m *machine, args ...string) string {
	m.t.Helper()
	return strings.TrimSpace(m.Must(append([]string{"store", "init"}, args...)...))
}

// requireRefusal runs a server that must not start.
func requireRefusal(m *machine, args []string, words ...string) {
	m.t.Helper()
	s := m.Start(m.Command(args...))
	if s.Started() {
		m.t.Fatalf("the server started:\n%s", s.Banner())
	}
	requireContains(m.t, s.Log(), words...)
}

func requireSeparateIDs(t *testing.T, a, b *server) {
	t.Helper()
	requireDistinct(t, slices.Concat(a.IDs("/v1/snowflake?count=5000"), b.IDs("/v1/snowflake?count=5000")))
}

func TestDeployDockerfile(t *testing.T) {
	t.Parallel()
	requireContains(t, deployedLine(t, "Dockerfile", "RUN CGO_ENABLED=0 "), "-o /firn ./cmd/firn")
	requireContains(t, deployedLine(t, "Dockerfile", "ENTRYPOINT "), `["/firn"]`)
	requireContains(t, deployedLine(t, "Dockerfile", "USER "), "65532")
	var args []string
	if err := json.Unmarshal([]byte(deployedLine(t, "Dockerfile", "CMD ")), &args); err != nil {
		t.Fatal(err)
	}

	// As it stands the image refuses to start, before it listens.
	m := newMachine(t)
	m.Env = strings.Fields(deployedLine(t, "Dockerfile", "ENV "))
	requireContains(t, m.Run(args...).Stderr, "explicit --store")

	m = imageMachine(t, "FIRN_STORE=sqlite:"+filepath.Join(t.TempDir(), "firn.db"))
	s := m.Start(m.Command(args...)).Await()
	requireDistinct(t, s.IDs("/v1/snowflake?count=3"))
	s.Stop()
	requireContains(t, s.Log(), `"msg":"stopped"`)
}

func TestDeployCompose(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
		}
	}
	if err := yaml.Unmarshal([]byte(repositoryFile(t, "deploy/compose.yaml")), &compose); err != nil {
		t.Fatal(err)
	}
	postgres := testserver.Shared(t, testserver.Postgres)
	database, wanted := postgres.Database(t), compose.Services["postgres"].Environment
	user := wanted["POSTGRES_USER"]
	role := user + "_" + database.Name // roles outlive a test's database
	if _, err := database.DB.Exec("CREATE ROLE " + role + " LOGIN; ALTER DATABASE " + database.Name + " OWNER TO " + role); err != nil {
		t.Fatal(err)
	}
	here := strings.NewReplacer(user+"@postgres:5432/"+wanted["POSTGRES_DB"], role+"@"+postgres.Addr+"/"+database.Name)

	var space string
	expand := func(variable string) string {
		if variable == "FIRN_SPACE:-" {
			return space
		}
		return "s3cret@#%"
	}
	container := func(name string) *machine {
		var env []string
		for variable, value := range compose.Services[name].Environment {
			env = append(env, variable+"="+here.Replace(os.Expand(value, expand)))
		}
		return imageMachine(t, env...)
	}
	requireRefusal(container("firn-1"), compose.Services["firn-1"].Command, "FIRN_SPACE", "empty")
	space = strings.TrimSpace(container("init").Must(compose.Services["init"].Command...))

	var servers []*server
	for _, name := range []string{"firn-1", "firn-2"} {
		m := container(name)
		servers = append(servers, m.Start(m.Command(compose.Services[name].Command...)).Await())
	}
	requireSeparateIDs(t, servers[0], servers[1])
	servers[0].Do(http.MethodPost, "/v1/admin/keys", `{"key": "order"}`, "Authorization: Bearer s3cret@#%")
	requireDistinct(t, slices.Concat(servers[0].IDs("/v1/segment/order"), servers[1].IDs("/v1/segment/order")))
}

func TestDeployRegionsOfTheManual(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	europe, asia := "sqlite:"+filepath.Join(m.Home, "europe.db"), "sqlite:"+filepath.Join(m.Home, "asia.db")
	here := strings.NewReplacer("postgres://firn@db-europe/firn", europe, "postgres://firn@db-asia/firn", asia)
	var spaces []string
	for _, match := range regexp.MustCompile(`(?m)^firn store init (--region .*)`).FindAllStringSubmatch(repositoryFile(t, "docs/deployment.md"), -1) {
		spaces = append(spaces, initSpace(m, strings.Fields(here.Replace(match[1]))...))
	}
	if len(spaces) != 2 {
		t.Fatalf("the manual makes the spaces %q, want two", spaces)
	}
	m.Must("keys", "create", "order", "--store", europe)
	servers := []*server{m.Serve("--space", spaces[0], "--store", europe), m.Serve("--space", spaces[1], "--store", asia, "--segment-store", europe)}
	for region, s := range servers {
		r := s.Get("/v1/inspect/" + s.IDs("/v1/snowflake")[0].String())
		requireContains(t, r.Body, fmt.Sprintf(`"region":%d,`, region))
		requireContains(t, r.Header.Get("Firn-Space"), spaces[region])
		requireContains(t, s.Get("/metrics").Body, `firn_workers{state="free"} 31`+"\n")
	}
	requireDistinct(t, slices.Concat(servers[0].IDs("/v1/segment/order"), servers[1].IDs("/v1/segment/order")))
	requireRefusal(m, []string{"serve", "--space", spaces[1], "--store", europe}, spaces[0], spaces[1])
}

func TestDeploySystemdUnit(t *testing.T) {
	t.Parallel()
	command := strings.Fields(deployedLine(t, "firn.service", "ExecStart="))
	m := newMachine(t)
	m.Env = []string{"FIRN_HTTP=127.0.0.1:0", "FIRN_GRPC=127.0.0.1:0",
		strings.Replace(deployedLine(t, "firn.service", "Environment="), "/var/lib", m.Home, 1)}
	space := initSpace(m)
	m = m.With("FIRN_SPACE=" + deployedLine(t, "firn.service", "Environment=FIRN_SPACE="))
	requireRefusal(m, command[1:], "FIRN_SPACE", "empty")
	m = m.With("FIRN_SPACE=" + space)
	s := m.Start(m.Command(command[1:]...)).Await()
	requireDistinct(t, s.IDs("/v1/snowflake?count=3"))
	s.Stop()
	if _, err := os.Stat(filepath.Join(m.Home, deployedLine(t, "firn.service", "StateDirectory="), "firn.db")); err != nil {
		t.Errorf("the store is not in the unit's state directory: %v", err)
	}
	requireContains(t, m.With("FIRN_WIDTH=wide").Run(command[1:]...).String(), "exit "+deployedLine(t, "firn.service", "RestartPreventExitStatus="))

	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Log("systemd-analyze is not installed, so the unit's other settings are not checked")
		return
	}
	unit := m.WriteFile("firn.service", strings.Replace(repositoryFile(t, "deploy/firn.service"), command[0], binaryPath(t), 1))
	if r := m.Finish(m.Program(analyze, "verify", unit)); r.Code != 0 || strings.Contains(r.Stderr, "firn.service:") {
		t.Errorf("systemd-analyze verify: %v", r)
	}
}
