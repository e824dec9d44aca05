package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestKeys(t *testing.T) {
	isolate(t)
	says(t, "keys list", 0, "firn keys create")
	prints(t, "keys list --json", "")
	says(t, "next --key order", 1, "order", "create")
	prints(t, "keys create order", "")
	prints(t, "keys create invoice --start 0100 --step 5", "")
	says(t, "keys create order", 1, "exists")
	says(t, "keys create zero --start 0", 2, "start")
	says(t, "keys create float --start 1e6", 2, "--start", "digits")

	// Each command reserves just what it prints, so together they leave no gap.
	prints(t, "next --key order -n 2", "1\n2\n")
	prints(t, "next --key order", "3\n")
	prints(t, "keys list", "KEY      MARK  STEP  STATE\ninvoice  100   5     ok\norder    4     1000  ok\n")

	says(t, "keys advance order", 2, `"to"`)
	says(t, "keys advance order --to 2", 2, "4")
	says(t, "keys advance absent --to 2", 1, "absent")
	says(t, "keys create large --namespace large --start 9007199254740993", 0, "2^53")
	says(t, "keys advance order --to 9007199254740993", 0, "2^53")
	says(t, "keys list --json", 0, `{"key":"order","mark":"9007199254740993","step":1000,"halted":false}`+"\n")
	prints(t, "keys list --json --namespace other", "")
}

func TestKeysInTheirOwnStore(t *testing.T) {
	isolate(t)
	own := " --segment-store sqlite:" + t.TempDir() + "/keys.db"
	prints(t, "keys create order"+own, "")
	prints(t, "next --key order"+own, "1\n")
	if defaultStoreExists() {
		t.Error("the default store was created")
	}
}

func TestTextFromAStoreCannotSteerTheTerminal(t *testing.T) {
	for text, want := range map[string]string{"订单 1": "订单 1", "": "-", "a\x1b[2J": `"a\x1b[2J"`, "a\tb": `"a\tb"`, "a ": `"a "`} {
		if got := printable(text); got != want {
			t.Errorf("%q is shown as %s", text, got)
		}
	}
}

func TestAStoreThatWasCutShortIsRefused(t *testing.T) {
	isolate(t)
	for _, size := range []int64{50, 4096, 4097, 5000, 8000} {
		path := filepath.Join(t.TempDir(), "firn.db")
		says(t, "keys list --store sqlite:"+path, 0, "no keys yet", path, "does not exist")
		prints(t, "keys create order --store sqlite:"+path, "")
		if err := os.Truncate(path, size); err != nil {
			t.Fatal(err)
		}
		says(t, "keys list --store sqlite:"+path, 1, "damaged", "After restoring a backup")
		says(t, "next --store sqlite:"+path, 1, "damaged")
	}
}
