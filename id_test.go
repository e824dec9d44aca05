package firn_test

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/seeded"
)

func TestJSONInput(t *testing.T) {
	for input, want := range map[string]firn.ID{`123`: 123, `"123"`: 123, `null`: 7, `"9223372036854775807"`: math.MaxInt64} {
		id := firn.ID(7)
		if err := json.Unmarshal([]byte(input), &id); err != nil || id != want {
			t.Errorf("%s gives %d, %v; want %d", input, id, err, want)
		}
	}
	for _, input := range []string{`""`, `1.5`, `1e18`, `"-1"`, `-1`, `"+1"`, `" 1"`, `"9223372036854775808"`, `"null"`, `true`, `[1]`} {
		id := firn.ID(7)
		if err := json.Unmarshal([]byte(input), &id); !errors.Is(err, firn.ErrInvalid) || id != 7 {
			t.Errorf("%s gives %d, %v; want ErrInvalid and no change", input, id, err)
		}
	}
}

func TestJSONOutput(t *testing.T) {
	got, err := json.Marshal(map[firn.ID][]any{5: {firn.ID(math.MaxInt64), firn.NullID{}, firn.NullID{ID: 1, Valid: true}}})
	if want := `{"5":["9223372036854775807",null,"1"]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestScan(t *testing.T) {
	for _, src := range []any{int64(42), uint64(42), []byte("42"), "42"} {
		var id firn.NullID
		if err := id.Scan(src); err != nil || id != (firn.NullID{ID: 42, Valid: true}) {
			t.Errorf("%#v gives %v, %v", src, id, err)
		}
		if v, err := id.Value(); err != nil || v != int64(42) {
			t.Errorf("Value() = %#v, %v", v, err)
		}
	}
	for _, src := range []any{nil, int64(-1), uint64(1 << 63), 42.0, "4.2", true} {
		if err := new(firn.ID).Scan(src); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%#v gives %v; want ErrInvalid", src, err)
		}
	}
}

func TestNull(t *testing.T) {
	fromSQL, fromJSON := firn.NullID{ID: 1, Valid: true}, firn.NullID{ID: 1, Valid: true}
	if err := errors.Join(fromSQL.Scan(nil), json.Unmarshal([]byte("null"), &fromJSON)); err != nil {
		t.Fatal(err)
	}
	if v, err := fromSQL.Value(); v != nil || err != nil || fromJSON != (firn.NullID{}) {
		t.Errorf("NULL gives %v, %v; null gives %v", v, err, fromJSON)
	}
}

// anyID spreads over every length, and over the values around each power of ten.
var anyID = rapid.Custom(func(t *rapid.T) firn.ID {
	if rapid.Bool().Draw(t, "nearPowerOfTen") {
		return firn.ID(int64(math.Pow10(rapid.IntRange(0, 18).Draw(t, "power"))) + rapid.Int64Range(-1, 1).Draw(t, "offset"))
	}
	return firn.ID(rapid.Int64Min(0).Draw(t, "bits") >> rapid.IntRange(0, 62).Draw(t, "shift"))
})

func TestFormsRoundTrip(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		id, other := anyID.Draw(t, "id"), anyID.Draw(t, "other")
		if want := strconv.FormatInt(int64(id), 10); id.String() != want || string(id.AppendJSON([]byte("x"))) != `x"`+want+`"` {
			t.Fatalf("%d prints as %s and %s", int64(id), id, id.AppendJSON(nil))
		}
		for text, parse := range map[string]func(string) (firn.ID, error){
			id.String(): firn.ParseID, id.Base62(): firn.ParseBase62, id.Base32(): firn.ParseBase32, strings.ToLower(id.Base32()): firn.ParseBase32,
		} {
			if got, err := parse(text); err != nil || got != id {
				t.Fatalf("%q gives %d, %v; want %d", text, got, err, id)
			}
		}
		if (id < other) != (id.Base32() < other.Base32()) {
			t.Fatalf("%s and %s sort unlike %d and %d", id.Base32(), other.Base32(), id, other)
		}
	})
}

func TestKnownEncodings(t *testing.T) {
	if got := firn.ID(math.MaxInt64).Base62() + " " + firn.ID(62).Base62() + " " + firn.ID(math.MaxInt64).Base32() + " " + firn.ID(33).Base32(); got != "AzL8n0Y58m7 10 7ZZZZZZZZZZZZ 0000000000011" {
		t.Error(got)
	}
	for _, text := range []string{"", "AzL8n0Y58m8", "zzzzzzzzzzz", "-1", "é", "000000000000"} {
		if _, err := firn.ParseBase62(text); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("base62 %q gives %v", text, err)
		}
	}
	for _, text := range []string{"", "11", "8000000000000", "000000000000U", "00000000000ſ", "000000000000ſ"} {
		if _, err := firn.ParseBase32(text); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("base32 %q gives %v", text, err)
		}
	}
}

func TestAppendFormsDoNotAllocate(t *testing.T) {
	id, buf := firn.ID(math.MaxInt64), make([]byte, 0, 128)
	allocs := testing.AllocsPerRun(100, func() {
		out, _ := id.AppendText(id.AppendBase32(id.AppendBase62(id.AppendJSON(buf))))
		_ = id.UnmarshalText(out[len(out)-19:])
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0", "9223372036854775807", "9223372036854775808", "1234567:", "12345678/2345678", "-1", "7ZZZZZZZZZZZZ", "AzL8n0Y58m7"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := strconv.ParseUint(text, 10, 63)
		valid := wantErr == nil && len(text) <= 19
		if id, err := firn.ParseID(text); (err == nil) != valid || valid && uint64(id) != want {
			t.Errorf("ParseID(%q) = %d, %v; strconv gives %d, %v", text, id, err, want, wantErr)
		}
		if id, err := firn.ParseBase62(text); err == nil && (id < 0 || !strings.HasSuffix(text, id.Base62())) {
			t.Errorf("ParseBase62(%q) = %d", text, id)
		}
		if id, err := firn.ParseBase32(text); err == nil && (id < 0 || !strings.EqualFold(text, id.Base32())) {
			t.Errorf("ParseBase32(%q) = %d", text, id)
		}
	})
}
