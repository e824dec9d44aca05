package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
)

// A step of the tutorial is a block of commands, and perhaps a block that shows what they print.
var tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")

// tutorialVariables are the parts of the output that differ from one reader to the next.
var tutorialVariables = []struct{ pattern, placeholder string }{
	{`sqlite:/\S+/`, "sqlite:FOLDER/"},
	{`"\d{18,19}"`, "SNOWFLAKE"},
	{`\b20\d{6}(\d{6}|-\d{6})\b`, "DATE$1"},
	{`\b[a-z2-7]{16}\b`, "SPACE"},
	{`(?m)^\d+ +held +\S+Z +- +\S+ pid \d+$`, "HELD WORKER"},
	{`(?m)^  copying: \d+ records?\n`, ""}, // the progress of a sync that finds work left
	{`\d+ records, of which \d+ went to (\S+) and \d+`, "N records, of which N went to $1 and N"},
}

func withoutVariables(output string) string {
	for _, variable := range tutorialVariables {
		output = regexp.MustCompile(variable.pattern).ReplaceAllString(output, variable.placeholder)
	}
	return output
}

// TestTutorial types the page into one shell. Only the two ports are changed.
func TestTutorial(t *testing.T) {
	t.Parallel()
	testserver.Program(t, "curl")
	page := repositoryFile(t, "docs/tutorial.md")
	steps := tutorialStep.FindAllStringSubmatch(page, -1)
	if len(steps) == 0 || strings.Contains(tutorialStep.ReplaceAllString(page, ""), "```") {
		t.Fatal("every code block must be commands, or the output that follows them")
	}

	const endOfStep = "end of step, exit code "
	ports := strings.NewReplacer("6707", freePort(), "6708", freePort())
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%secho \"%s$?\"\n", ports.Replace(step[1]), endOfStep)
	}
	rest := runInShell(t, script.String())

	for _, step := range steps {
		commands, shown := step[1], step[2]
		printed, after, ended := strings.Cut(rest, endOfStep)
		var code string
		code, rest, _ = strings.Cut(after, "\n")
		showsFailure := strings.HasPrefix(shown, "firn: ")
		if !ended || (code != "0") != showsFailure || shown != "" && withoutVariables(printed) != withoutVariables(shown) {
			t.Fatalf("the commands\n%s\ngave exit code %q and printed\n%s\nbut the page shows\n%s", commands, code, printed, shown)
		}
	}
}

func freePort() string {
	_, port, _ := net.SplitHostPort(testserver.FreeAddr())
	return port
}

// runInShell runs a script at the root of the repository, and returns all that it printed.
// However the shell ends, it takes its background jobs with it.
func runInShell(t *testing.T, script string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	defer cancel()
	shell := exec.CommandContext(ctx, testserver.Program(t, "bash"), "-c", "trap 'jobs -p | xargs -r kill -9' EXIT\n"+script)
	shell.Dir = repository
	// The real home holds Go's caches.
	shell.Env = newMachine(t, "HOME="+os.Getenv("HOME"), "TMPDIR="+t.TempDir()).Env
	shell.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGTERM) }
	shell.WaitDelay = time.Minute
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Errorf("the shell: %v", err)
	}
	return string(output)
}
