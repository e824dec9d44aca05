package sqlstore_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
)

var storeExample = regexp.MustCompile("(?s)```go\n(st, err := sqlstore.New.*?)```")

// buildExamples compiles the first example of each page that opens a store.
func buildExamples(t *testing.T) (program string) {
	t.Helper()
	read := func(file string) string {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	source := read("testdata/docs.go.txt")
	for _, page := range []string{"README.md", "docs/library.md", "docs/segments.md"} {
		example := storeExample.FindStringSubmatch(read("../../" + page))
		if example == nil || strings.Count(example[1], "err :=") != strings.Count(example[1], "if err != nil") {
			t.Fatalf("%s lacks an example that handles each error: %q", page, example)
		}
		source = strings.Replace(source, "// "+page, example[1], 1)
	}
	program = filepath.Join(t.TempDir(), "examples")
	if err := os.WriteFile(program+".go", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(testserver.Program(t, "go"), "build", "-o", program, program+".go").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func TestReadmeExampleRunsOnAFullPool(t *testing.T) {
	t.Parallel()
	postgres := testserver.Shared(t, testserver.Postgres)
	const sleepOnPostgres = "SELECT pg_sleep(300)"
	commands := [][]string{
		{"pgx", postgres.Database(t).DSN, sleepOnPostgres},
		{"pgx", strings.Replace(postgres.Database(t).DSN, postgres.Addr, postgres.StartPgBouncer(t, 20), 1), sleepOnPostgres},
		{"mysql", testserver.Shared(t, testserver.MySQL).Database(t).DSN, "SELECT SLEEP(300)"},
	}
	program := buildExamples(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var runs sync.WaitGroup
	for _, args := range commands {
		runs.Go(func() {
			output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
			if err != nil || !regexp.MustCompile(`(?m)^\d+$`).Match(output) {
				t.Errorf("%q: %v: %s", args, err, output)
			}
		})
	}
	runs.Wait()
}
