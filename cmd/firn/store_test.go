package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/recovery"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

// inEmptyFolder runs the test in a folder of its own, which it returns.
func inEmptyFolder(t *testing.T) string {
	t.Helper()
	isolate(t)
	dir := t.TempDir()
	t.Chdir(dir)
	return dir
}

func initSpace(t *testing.T, flags string) string {
	t.Helper()
	var printed map[string]string
	got := run(t, "store init --json "+flags, "")
	if err := json.Unmarshal([]byte(got.stdout), &printed); err != nil || len(printed) != 1 || printed["space"] == "" || strings.Contains(got.stderr, "WARN") {
		t.Fatalf("store init %s: %+v", flags, got)
	}
	return printed["space"]
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAMistypedStoreIsNotCreated(t *testing.T) {
	dir := inEmptyFolder(t)
	const typo = " --store sqlite:typo/firn.db"
	absolute := filepath.Join(dir, "typo", "firn.db")
	for line, code := range map[string]int{
		"workers": 0, "keys list": 0, "inspect 1": 0, "range 2024-01-01 2024-01-02": 0,
		"next --key order": 1, "keys advance order --to 5": 1,
		"next --space abc": 1, "keys create order --space abc": 1, "serve --space abc": 1, "store init --space abc": 1,
		"store sync --mirror sqlite:other.db": 1, "store recover --by 5": 1,
	} {
		says(t, line+typo, code, absolute)
	}
	says(t, "store move --to sqlite:other.db"+typo, 1, "does not exist")
	says(t, "store unmirror --mirror sqlite:other.db"+typo, 1, "does not exist")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the folder holds %v (%v)", left, err)
	}
}

func TestANewSpaceIsAnnouncedOnce(t *testing.T) {
	dir := inEmptyFolder(t)
	says(t, "next --store sqlite:a.db", 0, "WARN", "new ID space", filepath.Join(dir, "a.db"))
	if got := run(t, "next --store sqlite:a.db", ""); got.stderr != "" {
		t.Errorf("the second run said %q", got.stderr)
	}
	says(t, "keys advance order --to 5 --store sqlite:a.db --namespace typo", 1, `namespace "typo"`)
	says(t, "keys create order --store sqlite:a.db --namespace typo", 0, "new ID space", "namespace=typo")
}

func TestASpaceRefusesOtherStores(t *testing.T) {
	inEmptyFolder(t)
	name, other := initSpace(t, "--store sqlite:a.db"), initSpace(t, "--store sqlite:b.db")
	prints(t, "store init --store sqlite:a.db", name+"\n")
	prints(t, "keys create order --store sqlite:a.db --space "+strings.ToUpper(name), "")
	prints(t, "next --key order --store sqlite:a.db --space "+name, "1\n")
	for _, line := range []string{"next", "next --key order", "keys create order", "keys list", "workers", "serve", "sql mysql", "store init", "store recover --by 1"} {
		says(t, line+" --store sqlite:b.db --space "+name, 1, name, other)
		says(t, line+" --store sqlite:a.db --namespace typo --space "+name, 1, name, "empty")
	}
	says(t, "store move --to sqlite:c.db --store sqlite:b.db --space "+name, 1, name)
	says(t, "next --space mysql://u:hunter2@db", 2, "--space")
}

func TestInitBindsTheLayoutAndTheWorkers(t *testing.T) {
	inEmptyFolder(t)
	t.Setenv("FIRN_STORE", "sqlite:a.db")
	says(t, "store init --region 1 --workers 1-2", 2, "either")
	says(t, "store init --region 32", 2, "--region")
	initSpace(t, "--layout twitter --workers 40-40")
	says(t, "store init", 0, "Found", "twitter", "40-40")
	says(t, "store init --workers 40-40", 0, "40-40")
	says(t, "store init --workers 40-41", 1, "never changes")
	says(t, "store init --layout discord", 1, "twitter")
	says(t, "next --worker 3", 2, "40..40")
	says(t, "next --region 0", 2, "40..40")
	says(t, "next", 0)
	says(t, "workers --json", 0, `{"worker":40,`)
}

func TestKeysInTwoPlacesAreAWarning(t *testing.T) {
	dir := inEmptyFolder(t)
	const apart = " --store sqlite:a.db --segment-store sqlite:keys.db"
	name := initSpace(t, apart)
	for _, line := range []string{"keys create order" + apart, "next --key order" + apart, "next --key order --segment-store sqlite:keys.db"} {
		if got := run(t, line+" --space "+name, ""); got.code != 0 || strings.Contains(got.stderr, "WARN") {
			t.Errorf("firn %s: %+v", line, got)
		}
	}
	says(t, "keys list --store sqlite:a.db", 0, "two places", filepath.Join(dir, "a.db"), filepath.Join(dir, "keys.db"))
	says(t, "keys list --store sqlite:a.db --segment-store sqlite:other.db", 0, "two places", "other.db", "keys.db")
	says(t, "keys list --store sqlite:a.db --segment-table leaf_alloc", 1, "two places", "leaf_alloc", "keys.db")
	says(t, "keys create order --store sqlite:a.db --segment-store sqlite:other.db --space "+name, 1, "firn store init")
	says(t, "keys list --mirror sqlite:b.db"+apart, 0, "the mirror covers only the store")
}

func TestAMirrorOutlivesEitherFile(t *testing.T) {
	inEmptyFolder(t)
	const both = " --store sqlite:a.db --mirror sqlite:b.db"
	prints(t, "keys create order --store sqlite:a.db", "")
	prints(t, "keys create order --store sqlite:a.db --namespace other", "")
	says(t, "store sync --store sqlite:a.db", 2, "--mirror")
	says(t, "store sync --store sqlite:a.db --mirror sqlite:./a.db", 2, "one and the same")
	says(t, "store sync"+both, 0, `"default" is up to date`, `"other" is not mirrored`)
	says(t, "next --key order --store sqlite:b.db", 1, "only one of its two stores")
	says(t, "store recover --by 5 --store sqlite:b.db", 1, "firn store sync")
	says(t, "store move --to sqlite:c.db"+both, 2, "unmirror")

	t.Setenv("FIRN_SPACE", initSpace(t, both))
	copyFile(t, "b.db", "backup")
	prints(t, "next --key order"+both, "1\n")
	copyFile(t, "backup", "b.db")
	prints(t, "next --key order"+both, "2\n")
	if err := os.Remove("a.db"); err != nil {
		t.Fatal(err)
	}
	prints(t, "next --key order"+both, "3\n")

	// The new file has not been synced, so it may lack other records.
	says(t, "store unmirror --store sqlite:a.db --mirror sqlite:gone.db", 1, "--by N")
	says(t, "store unmirror --keep mysql://u:hunter2@db"+both, 2, "--keep")
	says(t, "store unmirror"+both, 0, "b.db is fenced")
	prints(t, "next --key order --store sqlite:a.db", "4\n")
	says(t, "next --key order --store sqlite:b.db", 1, "has moved", "a.db")
}

func TestStoresOfTwoSpacesAreNoMirror(t *testing.T) {
	inEmptyFolder(t)
	first, second := initSpace(t, "--store sqlite:a.db"), initSpace(t, "--store sqlite:b.db")
	for _, line := range []string{"next", "keys create order", "store sync"} {
		says(t, line+" --store sqlite:a.db --mirror sqlite:b.db", 1, first, second)
	}
	says(t, "store unmirror --store sqlite:a.db --mirror sqlite:b.db", 1, "not mirrored")
	says(t, "next --store sqlite:a.db", 0)
	says(t, "next --store sqlite:b.db", 0)
}

func TestMove(t *testing.T) {
	inEmptyFolder(t)
	name := initSpace(t, "--store sqlite:a.db --layout js")
	prints(t, "keys create order --start 7 --store sqlite:a.db --namespace other", "")
	initSpace(t, "--store sqlite:used.db")
	says(t, "store move --store sqlite:a.db --to sqlite:./a.db", 2, "itself")
	says(t, "store move --store sqlite:a.db --to oracle://u:hunter2@db", 2, "--to")
	says(t, "store move --store sqlite:a.db --to sqlite:used.db", 1, "empty one")
	for range 2 {
		says(t, "store move --store sqlite:a.db --to sqlite:b.db --space "+name, 0, "Moved 2 namespaces")
	}
	says(t, "store move --store sqlite:a.db --to sqlite:c.db", 1, "already moved")
	says(t, "store init --store sqlite:b.db --space "+name, 0, "layout is js")
	prints(t, "next --key order --store sqlite:b.db --namespace other", "7\n")
	says(t, "keys create new --store sqlite:a.db --namespace other", 1, "has moved")
}

func TestRecover(t *testing.T) {
	inEmptyFolder(t)
	t.Setenv("FIRN_STORE", "sqlite:a.db")
	prints(t, "keys create order", "")
	prints(t, "keys create order --namespace other", "")
	says(t, "next", 0)
	says(t, "store recover", 2, `"by"`)
	says(t, "store recover --by 0", 2, "--by must be")
	says(t, "store recover --by 9 --set-aside 5", 2, "--namespace")
	says(t, "store recover --by 9 --namespace typo", 1, "nothing to recover")
	says(t, "store recover --by 9 --dry-run --namespace other", 0, "Would raise 1 key and 0 workers", `Left out: namespace "default"`, "cannot know")
	prints(t, "next --key order --namespace other", "1\n")

	says(t, "store recover --by 1000", 0, `Raised 1 key and 1 worker in namespace "default"`, `namespace "other"`, "cannot know")
	prints(t, "next --key order", "1001\n")
	prints(t, "next --key order --namespace other", "1002\n")
}

func TestRecoveryReportStaysShortAndNamesSpentKeys(t *testing.T) {
	var out strings.Builder
	printRecovered(&out, "the store", recovery.Report{KeyReport: recovery.KeyReport{KeyCount: 100_000, Families: 2, Spent: 1, Keys: []recovery.KeyChange{
		{Entry: ledger.Entry{Name: "old", Mark: 5, Retired: true}, To: 15},
		{Entry: ledger.Entry{Name: "t:", Mark: 1, Spec: keyspec.Spec{Family: true}}, To: 11, Spent: true},
	}}}, true)
	for _, want := range []string{"Would raise 100000 keys, 2 families and 0 workers", "retired", "family, no IDs left", "leaves out 100000 more", "leaves 1 of them with no IDs"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
