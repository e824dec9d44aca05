package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// pairsOfIDs lists the sequences 0 and 1 of 20 ticks of twitter's worker 5.
func pairsOfIDs(write func(id uint64) any) string {
	text := "id\n"
	for i := range uint64(40) {
		text += fmt.Sprintln(write((391234567891+i/2*1013)<<22 | 5<<12 | i%2))
	}
	return text
}

func TestAuditBlamesRoundingAndNoWorker(t *testing.T) {
	isolate(t)
	exact := pairsOfIDs(func(id uint64) any { return id })
	cast := pairsOfIDs(func(id uint64) any { return uint64(float64(id)) })
	printed := pairsOfIDs(func(id uint64) any { return strconv.FormatFloat(float64(id), 'f', -1, 64) })
	for _, tc := range []struct {
		flags, input string
		code         int
		want, never  string
	}{
		{"", exact, 0, "0 repeated", "round"},
		{"", exact + exact, 1, "WORKER", "round"},
		{"", cast, 1, "were probably rounded", "WORKER"},
		{"", printed, 2, "were rounded by JavaScript", "WORKER"},
		{"--json", cast, 1, `"maybe_rounded":true`, "WORKER"},
		{"--exact", cast, 1, "WORKER", "round"},
		{"--exact", printed, 1, "WORKER", "round"},
	} {
		got := run(t, "audit --layout twitter "+tc.flags, tc.input)
		if said := got.stdout + got.stderr; got.code != tc.code || !strings.Contains(said, tc.want) || strings.Contains(said, tc.never) {
			t.Errorf("want exit code %d and %q without %q, got %+v", tc.code, tc.want, tc.never, got)
		}
	}
}

func TestAuditWarnsThatRoundingMayHideRepeatsBetweenFiles(t *testing.T) {
	isolate(t)
	file := filepath.Join(t.TempDir(), "exact.txt")
	var exact, cast string
	for tick := range uint64(10) {
		id := (39e10+tick)<<22 | 1
		exact, cast = exact+fmt.Sprintln(id), cast+fmt.Sprintln(uint64(float64(id)))
	}
	if err := os.WriteFile(file, []byte(exact), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := run(t, "audit --layout twitter - "+file, cast); !strings.Contains(got.stderr, "standard input: its IDs may have been rounded") {
		t.Errorf("got %+v", got)
	}
}

func TestAuditFindsOneIDInSeveralForms(t *testing.T) {
	isolate(t)
	const tweet = "https://x.com/API/status/1050118621198921728\n"
	for input, want := range map[string]string{
		tweet + tweet: "2 read, 1 distinct, 1 repeated (layout twitter)",
		tweet + "1,050,118,621,198,921,728\n" + fmt.Sprintf("%#x\n", 1050118621198921728): "3 read, 1 distinct, 1 repeated (layout default)",
	} {
		if got := run(t, "audit", input); got.code != 1 || !strings.Contains(got.stdout, want) {
			t.Errorf("%q: got %+v", input, got)
		}
	}
}
