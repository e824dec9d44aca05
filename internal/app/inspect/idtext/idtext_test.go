package idtext

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/firn/firn"
)

const id = 529448671641604103

var expand = strings.NewReplacer("$ID", fmt.Sprint(id), "$OTHER", "175928847299117063",
	"$HEX", strconv.FormatUint(id, 16), "$32", firn.ID(id).Base32(), "$62", firn.ID(id).Base62()).Replace

// Each of these is id, in a file as when pasted.
var spellings = []string{
	"$ID", "00$ID", "+$ID", strings.Repeat(" ", 90) + "$ID\r\n", "\ufeff\u200e$ID\u00a0", "529448671\u200b641604\u00ad103",
	`"$ID",`, "'$ID';", "“$ID”", "‘$ID’", "„$ID“", "« $ID »", "「$ID」", "`$ID`", `="$ID"`, "'$ID", "$ID.", "$ID。",
	"($ID,)", `["$ID"]`, "<$ID>", "**$ID**", "#$ID", "- $ID", "• $ID",
	"529,448,671,641,604,103", "529.448.671.641.604.103", "529 448 671 641 604 103", "529\u202f448\u202f671\u202f641\u202f604\u202f103",
	"529'448'671'641'604'103", "529’448’671’641’604’103", "529_448_671_641_604_103", "5,29,44,86,71,64,16,04,103",
	"５２９４４８６７１６４１６０４１０３", "５２９，４４８，６７１，６４１，６０４，１０３", "٥٢٩٤٤٨٦٧١٦٤١٦٠٤١٠٣", "५२९४४८६७१६४१६०४१०३",
	"$IDL", "$IDn", "$IDULL", "$IDu64", "$ID_i64", "529_448_671_641_604_103L", "'$ID'::bigint", "b'$ID'",
	`NumberLong("$ID")`, "Long('$ID')", `BigInt("$ID")`, "np.int64($ID)", "(integer) $ID", `2) "$ID"`,
	"<@$ID>", "<@!$ID>", "<#$ID>", "<a:wave_2:$ID>",
	"0x$HEX", "0X0" + strings.ToUpper(strconv.FormatUint(id, 16)), "0x$HEXL", "base16:$HEX", fmt.Sprintf("%#b", id), fmt.Sprintf("%O", id),
	"$32", strings.ToLower(firn.ID(id).Base32()), "base32:$32", "base62:$62", "base36:" + strconv.FormatUint(id, 36),
	"https://shop.example/orders/$ID", "shop.example/orders/$ID.json?t=1704067200000000", "https://shop.example/view?order_id=$ID&page=2",
	"https://shop.example/#/order/$ID", "https://www.tiktok.com/@ann/video/$ID", "https://notx.com/ann/status/$ID",
}

func TestSpellings(t *testing.T) {
	for _, text := range spellings {
		for _, read := range []func(string, Base) (Reading, error){Read, ReadPasted} {
			if r, err := read(expand(text), AnyBase); err != nil || r.ID != id || r.Layout != "" || r.Note() != "" {
				t.Errorf("%q gave %+v, %v", text, r, err)
			}
		}
	}
}

func TestLinksNameTheirLayout(t *testing.T) {
	for text, layout := range map[string]string{
		"https://discord.com/channels/$OTHER/$OTHER/$ID":                  "discord",
		"<https://canary.discordapp.com/channels/@me/$OTHER/$ID>":         "discord",
		"discord://-/channels/$OTHER/$OTHER/$ID":                          "discord",
		"discord.com/users/$ID":                                           "discord",
		"https://cdn.discordapp.com/attachments/$OTHER/$ID/a.png?ex=65d9": "discord",
		"https://cdn.discordapp.com/emojis/$ID.webp":                      "discord",
		"https://twitter.com/ann/status/$ID?s=20&t=$OTHER":                "twitter",
		"HTTPS://mobile.X.com/123456789012345/status/$ID/photo/1":         "twitter",
		"x.com/i/web/status/$ID":                                          "twitter",
		"https://social.example/@ann/$ID":                                 "mastodon",
		"https://social.example/users/ann/statuses/$ID":                   "mastodon",
		"https://www.instagram.com/p/AdY-sMAABAH/?igsh=1":                 "instagram",
	} {
		if r, err := Read(expand(text), AnyBase); err != nil || r != (Reading{id, Link, layout}) {
			t.Errorf("%s gave %+v, %v", text, r, err)
		}
	}
}

func TestOnlyAPasteIsSearchedOrJoined(t *testing.T) {
	for text, note := range map[string]string{
		"5294486716\r\n41604103":                  "joined",
		"5294 4867 1641 6041 03":                  "joined",
		"529-448-671-641-604-103":                 "joined",
		"52,9448,6716,4160,4103":                  "joined",
		"529,448,671,\n641,604,103":               "joined",
		"ID: 529,448,671,641,604,103":             "taken from",
		"12:00:00 $ID":                            "taken from",
		"ORD-$ID":                                 "taken from",
		"订单号：$ID":                                 "taken from",
		`{"id": "$ID", "id_str": "$ID", "n": 5}`:  "taken from",
		"2024-01-01 12:00:00 saved order_id=$IDL": "taken from",
		"[see](https://x.com/ann/status/$ID).":    "",
	} {
		if r, err := ReadPasted(expand(text), AnyBase); err != nil || r.ID != id || !strings.Contains(r.Note(), note) {
			t.Errorf("pasted, %q gave %+v, %v", text, r, err)
		}
		if r, err := Read(expand(text), AnyBase); err == nil {
			t.Errorf("in a file, %q gave %+v", text, r)
		}
	}
}

func TestEdgesOfTheRange(t *testing.T) {
	for text, want := range map[string]uint64{
		"0": 0, "42.0": 42, "1_000": 1000, "1704067200000": 1704067200000, "000000000000A": 10, "0XZ0000000000": 29<<55 | 31<<50, "170406720000n": 170406720000,
		"18446744073709551615": math.MaxUint64, "0xffffffffffffffff": math.MaxUint64,
		"-9223372036854775808": 1 << 63, "−$ID": 1<<64 - id, "-$IDL": 1<<64 - id, "id=-$ID": 1<<64 - id,
	} {
		if r, err := ReadPasted(expand(text), AnyBase); err != nil || r.ID != want || (r.Note() != "") != strings.ContainsAny(text, "-−") {
			t.Errorf("%q gave %+v, %v", text, r, err)
		}
	}
}

var refusals = map[string]string{
	"":                                    "is not an ID",
	"abc":                                 "is not an ID",
	"1.23457E+18":                         "1.23457E+18 was rounded",
	"$ID.0":                               "was rounded",
	"529,448,671,641,604,000.00":          "was rounded",
	"id: 5.29448671641604103e17":          "is not an ID",
	"1.000":                               "may be a fraction",
	"1,234":                               "may be a fraction",
	"1704067200.123456":                   "may be a fraction",
	"0.$ID":                               "is not an ID",
	"score 10.$ID":                        "is not an ID",
	"$ID.5":                               "may be a fraction",
	"100,200,300":                         "several numbers",
	"10.100.200.123":                      "several numbers",
	"1001 1002":                           "several numbers",
	"$ID 5":                               "several numbers",
	"$ID\n$OTHER":                         "several numbers",
	"id 52 9448671641604103":              "several numbers",
	"x.com/a/status/529448671641604\n103": "several numbers",
	"user $OTHER, order $ID":              "several IDs",
	"5294486716416041…":                   "cut off",
	"order 5294486716416041...":           "cut off",
	"529448671641604***":                  "cut off",
	"5294486716416041O3":                  "a letter among",
	"52944867164160410l":                  "a letter among",
	"170406720000X":                       "a letter among",
	"-5":                                  "negative",
	"-1001234567890":                      "negative",
	"-9223372036854775809":                "below",
	"18446744073709551616":                "above",
	"0x10000000000000000":                 "in base 16",
	"$HEX":                                "put 0x before",
	"0x5f3a9c1e2b7":                       "hex or Firn's base32",
	"5f3a9c1e2b7d4":                       "hex or Firn's base32",
	"$62":                                 "put base62: before",
	"B1j6wwAAEAc=":                        "may be base64",
	"OEP7TRC000407":                       "none of them I, L, O or U",
	"base58:$62":                          "the base must be",
	"01ARZ3NDEKTSV4RRFFQ69G5FAV":          "more than 64 bits",
	"https://x.com/jack/status/20":        "holds no snowflake ID",
	"mysql://u:hunter2@db/ids":            `"mysql://…" is not an ID`,
	"https://u:hunter2@db/%zz":            "not a valid link",

	"f81d4fae-7dec-11d0-a765-00a0c91e6bf6":                     "more than 64 bits",
	"https://shop.example/users/$OTHER/orders/$ID":             "several IDs",
	"https://x.com/a/status/$ID https://x.com/a/status/$OTHER": "several links",
	strings.Repeat(" ", MaxBytes) + "1":                        "longer than 2048 bytes",
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, want := range refusals {
		r, err := ReadPasted(expand(text), AnyBase)
		if !errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q gave %+v, %v; want %q", text, r, err, want)
		}
	}
}

func TestANamedBaseSettlesDoubts(t *testing.T) {
	for base, want := range map[Base]uint64{10: 10, 16: 16, 32: 32, 36: 36} {
		if r, err := Read("0000000000010", base); err != nil || r.ID != want {
			t.Errorf("base %d gave %+v, %v", base, r, err)
		}
	}
	if r, err := Read(expand("$32"), 10); err == nil {
		t.Errorf("base 10 read base32 as %+v", r)
	}
}

func TestARoundedShapeGetsANote(t *testing.T) {
	for id, want := range map[uint64]bool{1641633266425417700: true, 1641633266425410000: true, 1641633266425417728: false, 1641633266425417710: false} {
		if note := (Reading{ID: id}).Note(); strings.Contains(note, "rounded") != want {
			t.Errorf("%d has the note %q", id, note)
		}
	}
}

// No text may cause a panic, or a decimal ID whose digits it lacks.
func FuzzReadPasted(f *testing.F) {
	for _, text := range spellings {
		f.Add(expand(text))
	}
	for text := range refusals {
		f.Add(expand(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ReadPasted(text, AnyBase)
		if strict, strictErr := Read(text, AnyBase); strictErr == nil && (err != nil || strict != r) {
			t.Errorf("Read gave %+v, and ReadPasted %+v, %v", strict, r, err)
		}
		if err != nil {
			if message := err.Error(); !errors.Is(err, firn.ErrInvalid) || !utf8.ValidString(message) || len(message) > 1000 {
				t.Errorf("the error is %q", message)
			}
			return
		}
		digits := digitsOf(normalize(text))
		spelled := strings.Contains(digits, fmt.Sprint(r.ID)) || strings.Contains(digits, fmt.Sprint(-r.ID))
		if !spelled && r.Form != Base32 && r.Form != OtherBase && r.Form != Link {
			t.Errorf("got %+v", r)
		}
	})
}

// Every ID comes back from every notation that shows what it is.
func FuzzRoundTrip(f *testing.F) {
	f.Add(uint64(id))
	f.Add(uint64(math.MaxUint64))
	f.Fuzz(func(t *testing.T, id uint64) {
		texts := []string{fmt.Sprint(id), fmt.Sprintf("0x%016x", id), fmt.Sprintf("Long(%q)", fmt.Sprint(id))}
		if signed := firn.ID(id); signed >= 0 {
			texts = append(texts, "base62:"+signed.Base62(), "base32:"+signed.Base32())
			if text := signed.Base32(); text[0] == '0' && !isHex(text[2:]) {
				texts = append(texts, text, strings.ToLower(text))
			}
		} else if signed <= -MinLong {
			texts = append(texts, fmt.Sprint(int64(id)))
		}
		for _, text := range texts {
			if r, err := Read(text, AnyBase); err != nil || r.ID != id {
				t.Errorf("%q gave %+v, %v", text, r, err)
			}
		}
	})
}
