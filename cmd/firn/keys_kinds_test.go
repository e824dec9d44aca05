package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryKindOfKeyIssues(t *testing.T) {
	isolate(t)
	created := run(t, "keys create order --period day --digits 6 --zone Asia/Shanghai --format ORD-{yyyy}{mm}{dd}-{n}", "")
	first := regexp.MustCompile(`Its first ID is (\d{8})000001, with the label ORD-(\d{8})-000001\.`).FindStringSubmatch(created.stderr)
	if created.stdout != "" || first == nil || first[1] != first[2] {
		t.Errorf("got %+v", created)
	}
	if got := run(t, "next order --labels -n 2", ""); !regexp.MustCompile(`^ORD-\d{8}-000001\nORD-\d{8}-000002\n$`).MatchString(got.stdout) {
		t.Errorf("got %+v", got)
	}
	prints(t, "keys create invoice --ordered", "")
	says(t, "keys create ticket: --family --format T{n:3}", 0, "WARNING", "no mirror", "T001")
	prints(t, "keys create legacy --max 5", "")

	// Each command reserves just what it prints, and one that fails reserves nothing.
	for _, key := range []string{"invoice", "ticket:acme", "legacy"} {
		prints(t, "next -n 2 "+key, "1\n2\n")
		prints(t, "next --key "+key, "3\n")
	}
	says(t, "next legacy -n 3", 1, "only 2")
	says(t, "next legacy --labels", 2, "no format")
	prints(t, "next legacy -n 2", "4\n5\n")
	says(t, "next legacy", 1, "max")
	prints(t, "next ticket:acme --labels", "T004\n")
	prints(t, "keys show legacy", "key     legacy\nkind    bounded\nstate   full\nmark    6\nstep    1\nmax     5\nused    100.0%\n")
}

func TestWrongSettingsNameTheirFlagsAndCreateNothing(t *testing.T) {
	isolate(t)
	for flags, want := range map[string]string{
		"--start 0":                       "--start must be 1 or more",
		"--step 0":                        "--step must be 1 or more",
		"--max 0":                         "--max must be 1 or more",
		"--period day --digits 0":         "--digits must be 1 or more",
		"--period=":                       "--period is empty",
		"--format=":                       "--format is empty",
		"--ordered --step 5 --start 9":    "--ordered, --step: ",
		"--start 9 --max 3":               "--max, --start: ",
		"--digits 3":                      "--digits: ",
		"--zone UTC":                      "--zone: ",
		"--period week":                   "--period: ",
		"--period day --zone Mars/Hellas": "--zone: ",
		"--period day --max 2147483647":   "--max, --period: ",
		"--period day --format {n}":       "--period, --format: ",
		"--step 5 --format step":          "--format: ",
		"--file keys.csv":                 "not both",
	} {
		if got := run(t, "keys create order "+flags, ""); got.code != 2 || !strings.Contains(got.stderr, want) || strings.Contains(got.stderr, ", "+want) {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
	if defaultStoreExists() {
		t.Error("the default store was created")
	}
}

func TestWrongUsageOfKeysAndLabels(t *testing.T) {
	isolate(t)
	says(t, "next --labels", 2, "KEY")
	says(t, "next order --key invoice", 2, "one KEY")
	says(t, "next mysql://u:hunter2@db/ids", 2, "--store")
	says(t, "next 5", 2, "-n 5")
	says(t, "keys list --limit 0", 2, "--limit")
	says(t, "keys list --cursor order", 2, "--cursor")
	says(t, "keys list --server http://127.0.0.1:1 --namespace shop", 2, "--namespace")
	says(t, "keys create --file mysql://u:hunter2@db/ids", 2, "--file")
	says(t, "keys create --file absent.csv", 2, "absent.csv")
	for _, line := range []string{"show order", "set order --step 5", "retire order", "retire order --undo"} {
		says(t, "keys "+line, 1, "does not exist")
	}
	if defaultStoreExists() {
		t.Error("the default store was created")
	}
}

func TestAFamilyWithAMirrorGetsNoWarning(t *testing.T) {
	inEmptyFolder(t)
	const both = " --store sqlite:a.db --mirror sqlite:b.db"
	if got := run(t, "keys create t: --family"+both, ""); got.code != 0 || strings.Contains(got.stderr, "no mirror") {
		t.Errorf("got %+v", got)
	}
	says(t, "keys create t: --family --segment-store sqlite:keys.db"+both, 0, "no mirror")
}

func TestAKeyUnderAFamilysPrefix(t *testing.T) {
	isolate(t)
	prints(t, "keys create t: --family --ordered", "")
	says(t, "keys show t:a", 1, `family "t:" will create it`)
	says(t, "keys create t:a --start 500", 0, "WARNING", "not the family's")
	if got := run(t, "keys create t:b --start 500 --ordered", ""); got.code != 0 || strings.Contains(got.stderr, "WARNING") {
		t.Errorf("got %+v", got)
	}
}

func TestSetChangesWhatIsSafe(t *testing.T) {
	isolate(t)
	prints(t, "keys create order --max 100", "")
	prints(t, "next order -n 3", "1\n2\n3\n")
	prints(t, "keys set order --step 7 --max 1000 --format A{n} --json",
		`{"key":"order","mark":"4","step":7,"halted":false,"max":"1000","format":"A{n}","next":"4","next_label":"A4","fullness":0.003}`+"\n")
	before := run(t, "keys show order", "").stdout
	for flags, want := range map[string]string{
		"": "say what", "--step 0": "--step must", "--max 0": "--max must", "--max 2": "--max: ", "--format A1{n}": "--format: ",
		"--start 9": "firn keys advance", "--period day": "--period cannot", "--digits 3": "--digits cannot", "--zone UTC": "--zone cannot",
		"--step 9 --ordered": "--ordered cannot", "--family": "--family cannot",
	} {
		says(t, "keys set order "+flags, 2, want)
	}
	prints(t, "keys show order", before)
	prints(t, "keys set order --format=", "")
	says(t, "next order --labels", 2, "no format")
}

func TestARetiredKeyKeepsItsMark(t *testing.T) {
	isolate(t)
	prints(t, "keys create order", "")
	prints(t, "next order", "1\n")
	prints(t, "keys retire order", "")
	says(t, "next order", 1, "retired")
	says(t, "keys create order", 1, "--undo")
	prints(t, "keys list", "")
	prints(t, "keys list --retired", "KEY    MARK  STEP  STATE\norder  2     1000  retired\n")
	prints(t, "keys retire order --undo", "")
	prints(t, "next order", "2\n")
}

func TestListShowsKindsAndPages(t *testing.T) {
	isolate(t)
	for _, line := range []string{"keys create a", "keys create b --ordered --max 9", "keys create t: --family", "next t:1", "next t:2", "next t:3"} {
		says(t, line, 0)
	}
	prints(t, "keys list", "KEY  MARK  STEP  STATE  KIND\na    1     1000  ok\nb    1     1     ok     ordered,bounded\nt:   1     10    ok     family\n")
	says(t, "keys list --prefix u", 0, `No key starts with "u"`)

	table := run(t, "keys list --prefix t: --limit 2", "")
	_, cursor, _ := strings.Cut(table.stderr, "--cursor ")
	if table.stdout != "KEY  MARK  STEP  STATE\nt:1  2     10    ok\nt:2  2     10    ok\n" {
		t.Errorf("got %+v", table)
	}
	prints(t, "keys list --prefix t: --json --limit 2 --cursor "+cursor, `{"key":"t:3","mark":"2","step":10,"halted":false,"created_by":"t:"}`+"\n")

	lines := strings.Fields(run(t, "keys list --prefix t: --limit 2 --json", "").stdout)
	var last map[string]string
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil || len(lines) != 3 || last["next_cursor"]+"\n" != cursor {
		t.Errorf("got %q (%v)", lines, err)
	}
}

func TestKeysFromAFile(t *testing.T) {
	inEmptyFolder(t)
	if got := run(t, "keys create --file -", "key,start\na,5\nb,0\nc,x\n"); got.code != 2 || defaultStoreExists() ||
		!strings.Contains(got.stderr, "nothing was created from standard input:\nline 3: start must be 1 or more, not 0\nline 4: ") {
		t.Errorf("got %+v", got)
	}
	if got := run(t, "keys create --file - --step 5", "a\n"); got.code != 0 || !strings.HasSuffix(got.stderr, "Created 1 key.\n") {
		t.Errorf("got %+v", got)
	}
	if err := os.WriteFile("keys.csv", []byte("key,start\r\na,\r\nb,70\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	says(t, "keys create --file keys.csv", 1, "nothing was created", "line 2", "its step is 5, not 1000")
	prints(t, "keys create --file keys.csv --step 5 --json", `{"key":"a","line":2,"created":false}`+"\n"+`{"key":"b","line":3,"created":true}`+"\n")
	prints(t, "next b", "70\n")
	says(t, "keys create --file keys.csv --step 5", 0, "Created 0 keys. Passed over 2 keys")
	prints(t, "keys list", "KEY  MARK  STEP  STATE\na    1     5     ok\nb    71    5     ok\n")
}
