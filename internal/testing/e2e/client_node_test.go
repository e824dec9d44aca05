package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

func init() { drivers["node"] = nodeDriver }

func nodeDriver(t *testing.T) []string {
	t.Helper()
	return []string{testserver.Program(t, "node"), filepath.Join(nodePackage(t), "test", "driver.mjs")}
}

func TestNodeUnits(t *testing.T) {
	t.Parallel()
	runNodeTests(t, newMachine(t), "unit")
}

// TestNodeLive runs the client in bundles, threads and a cluster, and under Drizzle and TypeORM.
func TestNodeLive(t *testing.T) {
	t.Parallel()
	nodePackage(t)
	m := newMachine(t)
	m.Must("keys", "create", "order")
	runNodeTests(t, m.With("FIRN_SERVERS="+m.Serve().URL, "FIRNTEST_POSTGRES="+testserver.Shared(t, testserver.Postgres).URL(t)), "live")
}

// TestNodeReadme installs the package in a new project, and runs the example.
func TestNodeReadme(t *testing.T) {
	t.Parallel()
	pkg := nodePackage(t)
	project, err := os.MkdirTemp(filepath.Join(pkg, "..", "..", ".."), "shop")
	if err != nil {
		t.Fatal(err)
	}
	_, install, _ := strings.Cut(nodeReadmeBlocks(t, "sh")[0], "\n") // its first line has built the package
	if out, err := runNpmScript(project, "npm init --yes\n"+install); err != nil {
		t.Fatalf("%s: %v\n%s", install, err, out)
	}
	installed, _ := filepath.Glob(filepath.Join(project, "node_modules", "[^.]*"))
	if len(installed) != 1 {
		t.Errorf("want no dependency, but the project has %q", installed)
	}

	m := newMachine(t)
	m = m.With("FIRN_SERVERS="+m.Serve().URL, "FIRN_PUBLIC_ID_KEYS="+strings.Repeat("ab", 32),
		"PATH="+filepath.Dir(binaryPath(t))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	if r := m.Finish(m.Program("sh", "-ec", nodeReadmeBlocks(t, "sh")[1])); r.Code != 0 {
		t.Fatal(r)
	}
	for i, example := range nodeReadmeBlocks(t, "js") {
		file := filepath.Join(project, "example.mjs")
		if strings.Contains(example, "require(") {
			file = filepath.Join(project, "example.cjs")
		}
		if err := os.WriteFile(file, []byte(example), 0o600); err != nil {
			t.Fatal(err)
		}
		r := m.Finish(m.Program(testserver.Program(t, "node"), file))
		printed := regexp.MustCompile(`^\d{18,19}n\n20\S+Z\nORD-000001\n\[ 2n, 3n, 4n \]\n$`).MatchString(r.Stdout)
		if r.Code != 0 || r.Stderr != "" || i == 0 && !printed {
			t.Errorf("%s\n%v", example, r)
		}
	}
}

func runNodeTests(t *testing.T, m *machine, folder string) {
	t.Helper()
	pkg := nodePackage(t)
	files, _ := filepath.Glob(filepath.Join(pkg, "test", folder, "*.test.mjs"))
	if len(files) == 0 {
		t.Fatalf("there are no tests in %s", folder)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			cmd := m.Program(testserver.Program(t, "node"), "--test-reporter=tap", file)
			cmd.Dir = pkg
			if r := m.Finish(cmd); r.Code != 0 || !strings.Contains(r.Stdout, "\n# fail 0\n") {
				t.Fatalf("exit %d\n%s%s", r.Code, r.Stdout, r.Stderr)
			}
		})
	}
}

func nodeReadmeBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	readme := repositoryFile(t, "clients/node/README.md")
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

var nodeBuild struct {
	sync.Once
	output string
	err    error
}

var npmCannotReachRegistry = regexp.MustCompile(`npm (error|ERR!) code (ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|ENOTCACHED)`)

// nodePackage returns a copy of clients/node, which the README's command has built.
func nodePackage(t *testing.T) string {
	t.Helper()
	for _, program := range []string{"node", "npm", "sh"} {
		testserver.Program(t, program)
	}
	clone := filepath.Join(buildDir, "node", "firn")
	command, _, _ := strings.Cut(nodeReadmeBlocks(t, "sh")[0], "\n")
	nodeBuild.Do(func() {
		if nodeBuild.err = copyNodeSources(clone); nodeBuild.err == nil {
			nodeBuild.output, nodeBuild.err = runNpmScript(clone, command)
		}
	})
	if nodeBuild.err != nil {
		failure := fmt.Sprintf("%s: %v\n%s", command, nodeBuild.err, nodeBuild.output)
		if npmCannotReachRegistry.MatchString(nodeBuild.output) {
			testserver.CannotRun(t, failure)
		}
		t.Fatal(failure)
	}
	return filepath.Join(clone, "clients", "node")
}

// copyNodeSources copies what a fresh clone has of the package, and the vectors.
func copyNodeSources(clone string) error {
	sources := os.DirFS(repository)
	copyEntry := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{"node_modules", "dist", "build"}, entry.Name()) {
			return fs.SkipDir
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(clone, path), 0o700)
		}
		content, err := fs.ReadFile(sources, path)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(clone, path), content, 0o600)
	}
	if err := fs.WalkDir(sources, "clients/node", copyEntry); err != nil {
		return err
	}
	return fs.WalkDir(sources, "clients/vectors.json", copyEntry)
}

// runNpmScript runs shell commands in this process's own environment, which has npm's settings and cache.
func runNpmScript(dir, script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "npm_config_prefer_offline=true", "npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false")
	out, err := cmd.CombinedOutput()
	return string(out), err
}
