package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// isolate gives the test a default store of its own, and no settings.
func isolate(t *testing.T) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "FIRN_") || name == "REGION_ID" || name == "WORKER_ID" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("XDG_DATA_HOME", t.TempDir())
}

type outcome struct {
	stdout, stderr string // the error is part of stderr
	code           int
}

// run runs a command line, split at spaces, with input on standard input.
func run(t *testing.T, line, input string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	root := newRootCommand()
	root.SetIn(strings.NewReader(input))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	err := execute(t.Context(), root, strings.Fields(line))
	if err != nil {
		fmt.Fprintln(&stderr, err)
	}
	return outcome{stdout.String(), stderr.String(), exitCode(err)}
}

// prints checks that a command line succeeds with exactly this output.
func prints(t *testing.T, line, want string) {
	t.Helper()
	if got := run(t, line, ""); got.code != 0 || got.stdout != want {
		t.Errorf("firn %s: got %+v, want the output %q", line, got, want)
	}
}

// says checks a command line's exit code, and that it says each of the parts on either stream.
func says(t *testing.T, line string, code int, parts ...string) {
	t.Helper()
	got := run(t, line, "")
	if got.code != code || code != 0 && got.stdout != "" || strings.Contains(got.stderr, "hunter2") {
		t.Errorf("firn %s: got %+v, want exit code %d", line, got, code)
	}
	for _, part := range parts {
		if !strings.Contains(got.stdout+got.stderr, part) {
			t.Errorf("firn %s: got %+v, want %q in it", line, got, part)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	isolate(t)
	says(t, "srve", 2, "serve")
	says(t, "keys", 2, "advance, create, list")
	says(t, "keys lst", 2, "firn keys list")
	says(t, "completion tcsh", 2, "bash")
	says(t, "workers --stor=mysql://u:hunter2@db/ids", 2, "did you mean --store?")
	says(t, "workers -store=mysql://u:hunter2@db/ids", 2, "did you mean --store?")
	says(t, "workers mysql://u:hunter2@db/ids", 2, "only flags")
	says(t, "mysql://u:hunter2@db/ids", 2, "unknown command")
	says(t, "workers --store oracle://u:hunter2@db/ids", 2, "--store: ", "postgres://")
	says(t, "next -n 0", 2, "-n must be 1 to")
	says(t, "next --key=", 2, "--key")
	says(t, "next --region 32", 2, "--region: ", "31")
	says(t, "next --only segment", 2, "--only: snowflake IDs are switched off")
	says(t, "keys list --segment-table leaf_alloc", 2, "--segment-store")
	t.Setenv("FIRN_NAMESPAC", "ids")
	says(t, "next", 2, "FIRN_NAMESPACE")
}

func TestAnUnknownCommandIsNamedBeforeItsFlags(t *testing.T) {
	isolate(t)
	const url = "mysql://u:hunter2@db/ids"
	groups := []string{"", "completion"}
	for _, cmd := range commands() {
		if cmd.HasSubCommands() {
			groups = append(groups, cmd.Name())
		}
	}
	for _, group := range groups {
		for _, rest := range []string{"erase order --store " + url, "--store " + url + " erase order", "erase --store=" + url, "erase -n 5", url + " --json"} {
			says(t, group+" "+rest, 2, "unknown command")
		}
	}
	says(t, "keys delete order --store "+url, 2, "unknown command", "advance, create, list")
	says(t, "keys lst --store "+url, 2, "did you mean 'firn keys list'?")
	says(t, "keys --store "+url, 2, "advance, create, list")
	says(t, "--versio", 2, "did you mean --version?")
}

func TestAMisplacedURLIsNotRepeated(t *testing.T) {
	isolate(t)
	const url = "mysql://u:hunter2@db/ids"
	says(t, "workers --store:"+url, 2, "two arguments")
	says(t, "workers --"+url, 2, "unknown flag --mysql")
	says(t, "workers -"+url, 2, "unknown flag -mysql")
	says(t, "workers ---store="+url, 2, "bad flag syntax: ---store")
	says(t, "workers --json="+url, 2, "--json")
	says(t, "next -n "+url, 2, "--count")
	says(t, "help "+url, 0, "Usage:")
}

func TestAClientsVariablesDoNotStopACommand(t *testing.T) {
	isolate(t)
	t.Setenv("FIRN_SERVERS", "http://127.0.0.1:1")
	t.Setenv("FIRN_TIMEOUT", "2")
	says(t, "keys create order", 0)
	prints(t, "next --key order", "1\n")
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		says(t, strings.TrimPrefix(cmd.CommandPath(), "firn")+" --help", 0, "Examples:", "Usage:")
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	visit(root)
}

func TestVersionAndCompletion(t *testing.T) {
	prints(t, "--version", "firn "+buildVersion()+"\n")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		says(t, "completion "+shell, 0, "__complete")
	}
	says(t, "__complete inspect --layout=", 0, "default\n", "sonyflake\n")
}

// defaultStoreExists looks in the data directory that isolate made.
func defaultStoreExists() bool {
	_, err := os.Stat(filepath.Join(os.Getenv("XDG_DATA_HOME"), "firn", "firn.db"))
	return err == nil
}
