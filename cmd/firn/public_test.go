package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/vectors"
)

const (
	oldPublicKey = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
	newPublicKey = "89144705bc386167e3d9a19461dfabb0594dd206ba83c42e5437a02aa539d10f"

	// Under the old key.
	order1    = "ord_0QxGcEOZZ81eaeAfEXVJDx"
	order4    = "ord_0S5QqBYdYH5tVSzHjASjAS"
	customer1 = "cus_3oiSroS6DPxN6FY7mMuEtd"
)

func writeKeys(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "public.keys")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPublicFollowsTheVectors(t *testing.T) {
	isolate(t)
	all := vectors.Read(t).PublicIDs
	for _, v := range all.Encode {
		t.Setenv("FIRN_PUBLIC_ID_KEYS", strings.Join(v.Keys, ", "))
		prints(t, "public encode "+v.Prefix+" "+v.ID.String(), v.Text+"\n")
	}
	for _, v := range append(all.Encode, all.DecodeOnly...) {
		t.Setenv("FIRN_PUBLIC_ID_KEYS", strings.Join(v.Keys, ", "))
		prints(t, "public decode "+v.Text, v.ID.String()+"\n")
	}
	if defaultStoreExists() {
		t.Error("a store was made")
	}
	says(t, "next", 0) // another command passes over the variable
}

func TestANewKeyGoesBeforeTheOldInAFile(t *testing.T) {
	isolate(t)
	key := run(t, "public keygen", "").stdout
	if !regexp.MustCompile(`^[0-9a-f]{64}\n$`).MatchString(key) || key == run(t, "public keygen", "").stdout {
		t.Fatalf("got the key %q", key)
	}
	t.Setenv("FIRN_PUBLIC_ID_KEYS_FILE", writeKeys(t, "\uFEFF"+key+"# until May\r\n"+oldPublicKey+"\r\n"))
	text := strings.TrimSpace(run(t, "public encode ord 1", "").stdout)
	if text == order1 {
		t.Error("the old key encodes")
	}
	prints(t, "public decode "+text+" “"+order1+"”,", "1\n1\n")
	prints(t, "public encode ord 1 --json --public-id-keys-file "+writeKeys(t, oldPublicKey), `{"id":"1","public_id":"`+order1+`"}`+"\n")
}

func TestPublicReadsListsAndTables(t *testing.T) {
	isolate(t)
	t.Setenv("FIRN_PUBLIC_ID_KEYS", oldPublicKey)
	for _, form := range []string{
		"A\nB", "\uFEFFA\r\n\r\n \"B\" \r\n", "Refunds of May\n\norder\nA\nB\n", "total;order_id\n9.5;A\n3.5;B\n",
		` order_id ` + "\n----------\n A\n B\n(2 rows)\n", `{"order":{"id":"A"}}` + "\n" + `{"order":{"id":"B"}}`, `["A", "B"]`,
	} {
		with := func(a, b string) string { return strings.NewReplacer("A", a, "B", b).Replace(form) }
		if got := run(t, "public encode ord", with("1", "4")); got.stdout != order1+"\n"+order4+"\n" || got.code != 0 {
			t.Errorf("encode of %q: got %+v", form, got)
		}
		if got := run(t, "public decode -", with(order1, order4)); got.stdout != "1\n4\n" || got.code != 0 {
			t.Errorf("decode of %q: got %+v", form, got)
		}
	}
	for line, input := range map[string]string{
		"public decode":                "id,public\n529448671641604103," + order4,
		"public decode --column order": "customer,order\n" + customer1 + "," + order4,
	} {
		if got := run(t, line, input); got.stdout != "4\n" {
			t.Errorf("%q: got %+v", input, got)
		}
	}
}

func TestDecodePassesOverNoDamagedPublicID(t *testing.T) {
	isolate(t)
	t.Setenv("FIRN_PUBLIC_ID_KEYS", oldPublicKey)
	cut, mistyped := order1[:25], order1[:25]+"y"
	for input, want := range map[string]string{
		cut:                             "line 1: this is not a public ID",
		cut + "\n" + order4:             "line 1: this is not a public ID",
		order4 + "\n" + cut:             "line 2: this is not a public ID",
		order4 + "\n42":                 "line 2: this is not a public ID",
		"order\n" + mistyped:            "line 2: invalid input: this public ID is mistyped",
		order1 + "," + order4:           "--column",
		order1 + " " + order4:           "line 1",
		"see " + order1 + "\n" + order4: "line 1",
		"":                              "holds no ID",
	} {
		if got := run(t, "public decode", input); got.code != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: got %+v, want %q", input, got, want)
		}
	}
}

func TestPublicNamesTheCauseAndNoKey(t *testing.T) {
	isolate(t)
	refuses := func(line, cause string) {
		t.Helper()
		if got := run(t, line, ""); got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, cause) || strings.Contains(got.stderr, newPublicKey[:16]) {
			t.Errorf("firn %s: got %+v, want %q", line, got, cause)
		}
	}
	refuses("public encode ord 1", "firn public keygen")
	refuses("public encode ord 1 --public-id-keys-file "+newPublicKey, "--public-id-keys-file: open [a key?]")
	refuses("public encode ord 1 --public-id-keys-file "+writeKeys(t, "\n"), "is empty")
	refuses("public encode ord 1 --public-id-keys-file "+writeKeys(t, newPublicKey[:60]), "--public-id-keys-file: invalid input: public-ID key 1 has 60 characters")
	t.Setenv("FIRN_PUBLIC_ID_KEYS", newPublicKey)
	refuses("public encode 529448671641604103", "give a prefix")
	refuses("public encode ord_ 1", "leave out the last underscore")
	refuses("public encode "+newPublicKey+" 1", "prefix")
	refuses("public encode ord 1 9223372036854775808", "2^63-1")
	refuses("public decode ord_0GnrXCXjYUCe6vkbpWluGo "+order1, "argument 2: invalid input: this public ID is mistyped, or was made with another key")
	refuses("public decode "+newPublicKey, "not a public ID")
	refuses("public encode ord "+newPublicKey, `"[a key?]" is not an ID`)
	if got := run(t, "public encode ord", "# "+newPublicKey+" is new\n"+newPublicKey); got.code != 2 || strings.Contains(got.stderr, newPublicKey[:16]) {
		t.Errorf("with the keys as input: got %+v", got)
	}
	t.Setenv("FIRN_PUBLIC_ID_KEYS_FILE", writeKeys(t, oldPublicKey))
	refuses("public encode ord 1", "FIRN_PUBLIC_ID_KEYS and FIRN_PUBLIC_ID_KEYS_FILE both give a key")
}

func TestHelpSavesAKeyForItsOwnerOnly(t *testing.T) {
	for _, command := range []string{"public", "public keygen"} {
		says(t, command+" --help", 0, "(umask 077; firn public keygen > public.keys)")
	}
}
