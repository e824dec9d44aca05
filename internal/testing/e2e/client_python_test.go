package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

const pythonFolder = "clients/python"

func init() { drivers["python"] = pythonDriver }

// A pythonBuild is the client, built into a wheel from a copy of its folder and installed beside its driver.
type pythonBuild struct {
	python string // the interpreter itself, not a version manager's script
	source string // the copy
	site   string

	missing string // what kept it from being built, through no fault of its own
	err     error
}

var buildPython = sync.OnceValue(func() (b pythonBuild) {
	out, err := exec.Command("python3", "-c", "import sys, pip, ensurepip; assert sys.version_info >= (3, 11); print(sys.executable)").Output()
	if err != nil {
		return pythonBuild{missing: "Python 3.11 or later, with pip and venv, is not installed"}
	}
	root := filepath.Join(buildDir, "python")
	b = pythonBuild{python: strings.TrimSpace(string(out)), source: filepath.Join(root, pythonFolder), site: filepath.Join(root, "site")}
	if err := b.pip("download", "--dest", root, "flit_core>=3.11,<4"); err != nil {
		return pythonBuild{missing: fmt.Sprintf("flit_core is not installed, and pip could not fetch it: %v", err)}
	}
	for _, step := range []func() error{
		func() error { return os.CopyFS(b.source, os.DirFS(filepath.Join(repository, pythonFolder))) },
		func() error {
			return b.pip("install", "--no-index", "--find-links", root, "--target", b.site, b.source)
		},
		func() error {
			return os.Link(filepath.Join(b.source, "tests", "driver.py"), filepath.Join(b.site, "driver.py"))
		},
	} {
		if b.err = step(); b.err != nil {
			break
		}
	}
	return b
})

func (b pythonBuild) pip(args ...string) error {
	if out, err := exec.Command(b.python, append([]string{"-m", "pip", "--quiet"}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("pip %s: %w\n%s", args[0], err, out)
	}
	return nil
}

func builtPython(t *testing.T) pythonBuild {
	t.Helper()
	b := buildPython()
	if b.missing != "" {
		testserver.CannotRun(t, b.missing)
	}
	if b.err != nil {
		t.Fatal(b.err)
	}
	return b
}

// pythonLibraries installs what the client's own tests need, and returns the folder.
var pythonLibraries = sync.OnceValues(func() (string, error) {
	b := buildPython()
	folder := b.site + "-libraries"
	return folder, b.pip("install", "--no-compile", "--target", folder, "--requirement", filepath.Join(b.source, "tests", "requirements.txt"))
})

func withPythonLibraries(t *testing.T, m *machine, folders ...string) *machine {
	t.Helper()
	libraries, err := pythonLibraries()
	if err != nil {
		testserver.CannotRun(t, fmt.Sprintf("Django or another library is not installed, and pip could not fetch it: %v", err))
	}
	return m.With("PYTHONPATH=" + strings.Join(append(folders, libraries), string(filepath.ListSeparator)))
}

func pythonDriver(t *testing.T) []string {
	t.Helper()
	b := builtPython(t)
	return []string{b.python, filepath.Join(b.site, "driver.py")}
}

// TestPython runs the client's own tests on the installed package, with SQLAlchemy and Django on PostgreSQL.
func TestPython(t *testing.T) {
	t.Parallel()
	b := builtPython(t)
	if err := os.WriteFile(filepath.Join(b.source, "..", "vectors.json"), []byte(repositoryFile(t, "clients/vectors.json")), 0o600); err != nil {
		t.Fatal(err)
	}
	m := newMachine(t)
	m.Must("keys", "create", "order")
	m.Must("keys", "create", "invoice", "--ordered")
	m.Must("keys", "create", "ticket", "--period", "day", "--digits", "9", "--format", "T-{yyyy}{mm}{dd}-{n}")
	m = withPythonLibraries(t, m, b.site).With("FIRN_SERVERS=" + m.Serve().URL)

	// Each file is a process of its own, so that a busy machine has the harness's whole patience for it.
	files, _ := filepath.Glob(filepath.Join(b.source, "tests", "test_*.py"))
	if len(files) == 0 {
		t.Fatal("found no tests")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			m := m.With("FIRNTEST_POSTGRES=" + testserver.Shared(t, testserver.Postgres).URL(t))
			r := m.Finish(m.Program(b.python, "-m", "pytest", "--quiet", "--tb=short", file))
			if r.Code != 0 || strings.Contains(r.Stdout, " skipped") {
				t.Fatalf("pytest ended with exit code %d\n%s%s", r.Code, r.Stdout, r.Stderr)
			}
		})
	}
}

// TestPythonReadme installs the client in a new project with the README's commands, and runs its examples as written.
func TestPythonReadme(t *testing.T) {
	t.Parallel()
	builtPython(t) // skips if Python or the registry is missing
	shell := testserver.Program(t, "sh")
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(repositoryFile(t, pythonFolder+"/README.md"), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	m := newMachine(t)
	if err := os.CopyFS(filepath.Join(m.Home, "firn", pythonFolder), os.DirFS(filepath.Join(repository, pythonFolder))); err != nil {
		t.Fatal(err)
	}
	install := m.Program(shell, "-ec", blocks["sh"][0])
	install.Env = os.Environ() // pip's settings may be in the real home folder
	if r := m.Finish(install); r.Code != 0 {
		t.Fatal(r)
	}
	m.Must("keys", "create", "order", "--format", "ORD-{n:6}")
	m = m.With("FIRN_SERVERS="+m.Serve().URL, "FIRN_PUBLIC_ID_KEYS="+strings.Repeat("5a", 32), "PYTHONPATH=")
	python, examples := filepath.Join(m.Home, ".venv", "bin", "python"), blocks["python"]

	r := m.Finish(m.Program(python, m.WriteFile("example.py", examples[0])))
	if r.Code != 0 || !regexp.MustCompile(`\A\d{18,19} 20\d\d-.*\+00:00\nORD-000001\n\[2, 3, 4\]\n5\n\z`).MatchString(r.Stdout) {
		t.Fatal(r)
	}

	// The others go on from the first, except Django's two, which are the files that their first lines name.
	var script strings.Builder
	for _, example := range examples {
		if first, _, _ := strings.Cut(example, "\n"); strings.HasSuffix(first, ".py") {
			m.WriteFile(strings.TrimPrefix(first, "# "), example)
		} else {
			script.WriteString(example)
		}
	}
	m = withPythonLibraries(t, m)
	if r := m.Finish(m.Program(python, m.WriteFile("examples.py", script.String()))); r.Code != 0 {
		t.Fatal(r)
	}
	if err := os.Mkdir(filepath.Join(m.Home, "shop"), 0o700); err != nil {
		t.Fatal(err)
	}
	m.WriteFile("shop/__init__.py", "")
	if err := os.Rename(filepath.Join(m.Home, "models.py"), filepath.Join(m.Home, "shop", "models.py")); err != nil {
		t.Fatal(err)
	}
	m.WriteFile("project.py", "from settings import *\nINSTALLED_APPS = ['shop']\n")
	r = m.Finish(m.Program(python, "-m", "django", "makemigrations", "shop", "--settings=project"))
	requireContains(t, r.String(), "exit 0", "Create model Order")
}
