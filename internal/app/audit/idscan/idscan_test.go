package idscan

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/inspect/idtext"
)

const (
	idA uint64 = 923456789012345671
	idB uint64 = 923456789012345682
	idC uint64 = 823456789012345693
)

var expand = strings.NewReplacer("$A", fmt.Sprint(idA), "$B", fmt.Sprint(idB), "$C", fmt.Sprint(idC),
	"$32A", firn.ID(idA).Base32(), "$32B", firn.ID(idB).Base32(), "$62A", firn.ID(idA).Base62(), "$62B", firn.ID(idB).Base62()).Replace

func scanText(text, column string) ([]uint64, Summary, error) {
	var ids []uint64
	summary, err := Scan(strings.NewReader(text), Options{Column: column}, func(r idtext.Reading) error {
		ids = append(ids, r.ID)
		return nil
	})
	return ids, summary, err
}

// Each of these holds idA and idB.
var exports = []struct {
	name, text, column string
	base               idtext.Base
	empty              int64
	note               string
}{
	{name: "list", text: "$A\n$B\n"},
	{name: "no last newline", text: "$A\n$B"},
	{name: "spaces and blank lines", text: "\n  $A \t\n\n\u00a0$B\n\n"},
	{name: "long blank start", text: strings.Repeat("\n", sampleLines) + "$A\n$B\n"},
	{name: "quoted", text: "\"$A\"\n'$B'\n"},
	{name: "spreadsheet text", text: "id\n=\"$A\"\n'$B\n"},
	{name: "trailing commas", text: "$A,\n$B,\n"},
	{name: "header", text: "order number\n$A\n$B\n"},
	{name: "titles", text: "Orders, March 2026\n\nID\n$A\n$B\n", note: "line 1 skipped"},
	{name: "comments", text: "# first, second\n$A\n# more\n$B\n"},
	{name: "leading NULL", text: "NULL\n$A\n\\N\n$B\n", empty: 2},
	{name: "blank under a header", text: "id\n$A\n\n$B\n\n", empty: 1},
	{name: "joined exports", text: "id,n\n$A,x\n\uFEFFid,n\n$B,y\n"},
	{name: "csv", text: "name,id,qty\nann,$A,1\nbob,$B,2\n"},
	{name: "csv without header", text: "ann,$A\nbob,$B\n"},
	{name: "csv quotes", text: "note,id\n\"a, \"\"b\"\"\",$A\n5\" disk, \"$B\" \n"},
	{name: "csv line breaks", text: "a,b,id\n\"x\n1,2,3\n\",\"y\nz\",$A\n,,$B\n"},
	{name: "csv empty cells", text: "id,name\n,ann\n$A,bob\nnull,cy\n$B\n", empty: 2},
	{name: "csv padded title", text: "Orders,,\nYear,2026,\n,,\nid,qty,name\n$A,1,a\n$B,2,b\n", note: "line 2 skipped"},
	{name: "csv bars in text", text: "id,tags\n$A,a|5|b\n$B,c|6|d\n"},
	{name: "semicolons", text: "sep=;\nprice;id\n1,5;$A\n2,5;$B\n"},
	{name: "tsv stray quotes", text: "id\tnote\n$A\t\"open\n$B\tclose\"\n"},
	{name: "id beside a foreign key", text: "id,user_id\n$A,$C\n$B,$C\n", note: `read column 1 "id"`},
	{name: "one long _id", text: "qty,order_id\n1,$A\n2,$B\n", note: `read column 2 "order_id"`},
	{name: "by name", text: "id,Ref\n$C,$A\n$C,$B\n", column: "ref"},
	{name: "by number", text: "$C,$A\n$C,$B\n", column: "2"},
	{name: "links", text: "https://x.com/ann/status/$A?s=20\nhttps://discord.com/channels/$C/$C/$B\n"},
	{name: "links in csv", text: "likes,url\n5,https://x.com/ann/status/$A\n6,https://x.com/bob/status/$B\n", note: `read column 2 "url"`},
	{name: "links in json", text: `{"url":"https:\/\/x.com\/a\/status\/$A"}{"url":"https://x.com/a/status/$B"}`},
	{name: "number beside a link", text: "tweet,url\n$A,https://x.com/a/status/$C\n$B,https://x.com/a/status/$C\n", note: `read column 1 "tweet"`},
	{name: "number beside a time", text: "order_id,created_at\n$A,1704067200000001\n$B,1704067200000002\n", note: `read column 1 "order_id"`},
	{name: "base32", text: "public id\n$32A\n$32B\n"},
	{name: "base32 without header", text: "ann,$32A\nbob,$32B\n", note: "read column 2"},
	{name: "base62", base: 62, text: "name,id\nann,$62A\nNULL,NULL\nname,id\nbob,$62B\n", empty: 1},
	{name: "hex", base: 16, text: "ref\n0CD0C70E9280F347\ncd0c70e9280f352\n"},
	{name: "mixed notations", text: "$32A\n0xcd0c70e9280f352\n"},
	{name: "grouped", text: "923,456,789,012,345,671\n923,456,789,012,345,682\n"},
	{name: "grouped under a header", text: "ref\n923,456,789,012,345,671\n923,456,789,012,345,682\n"},
	{name: "grouped in csv", text: "n;ref\na;923.456.789.012.345.671\nb;\"923,456,789,012,345,682\"\n"},
	{name: "source code", text: "$AL,\n$Bn,\n"},
	{name: "python rows", text: "($A,)\n($B,)\n"},
	{name: "redis-cli", text: "(integer) $A\n1) \"$B\"\n"},
	{name: "number signs", text: "#$A\n#$B\n"},
	{name: "full-width and invisible", text: "订单ID\n９２３４５６７８９０１２３４５６７１\n\u200b$B\n"},
	{name: "generated header", text: "f0_\n$A\n$B\n", note: "line 1 skipped"},
	{name: "header with digits, named", column: "ids2026", text: "ids2026\n$A\n$B\n", note: "line 1 skipped"},
	{name: "title above any header", text: "Orders of 2026\nOrders\n\nref\n$A\n$B\n", note: "line 1 skipped"},
	{name: "mysql", empty: 1, text: "mysql> select id, n from t;\n+----+---+\n| id | n |\n+----+---+\n| $A | a|b |\n| NULL | c |\n| $B | \"d |\n+----+---+\n3 rows in set (0.00 sec)\n\n"},
	{name: "mysql one column", text: "+---+\n| ref |\n+---+\n| $A |\n| $B |\n+---+\n"},
	{name: "mysql by number", column: "2", text: "+---+---+\n| a | b |\n+---+---+\n| $C | $A |\n| $C | $B |\n+---+---+\n"},
	{name: "psql", empty: 1, text: " n | id \n---+----\n a | $A\n b | \n   | $B\n(3 rows)\n\nTime: 0.412 ms\n"},
	{name: "psql one column", empty: 2, text: "  ref  \n-------\n $A\n    \n $B\n    \n(4 rows)\n\nTime: 1.0 ms\n"},
	{name: "psql unaligned", text: "id|n\n$A|a\n$B|b\n(2 rows)\n"},
	{name: "box", text: "┌────┬───┐\n│ id │ n │\n├────┼───┤\n│ $A │ 1 │\n│ $B │ 2 │\n└────┴───┘\n"},
	{name: "inspect --json", text: `{"id":"$A","unix_ms":1704067200000,"fields":{"worker":1,"id":7}}` + "\n" + `{"fields":{},"id":$B}`},
	{name: "server replies", text: `{"ids":[]}{"ids":["$A"]}{"ids":["$B"]}`},
	{name: "fenced csv", text: "```csv\nn,id\na,$A\nb,$B\n```\n"},
	{name: "fenced json", text: "```json\n[$A, $B]\n```\n"},
	{name: "list despite a name", column: "ref", text: "$A\n$B\n"},
	{name: "json with commas", text: "{\"id\":$A},\n{\"id\":$B},\n"},
	{name: "json array", text: "[$A, \"$B\"]"},
	{name: "indented json", text: "[\n {\n  \"n\": \"}\\\"\",\n  \"id\" : $A\n },\n {\"id\": $B}\n]\n"},
	{name: "json path", column: "order.ref", text: `{"id":$C,"order":{"ref":$A}}` + "\n" + `{"order":{"ref":$B},"id":$C}`},
	{name: "json null and absent", empty: 2, text: "{\"id\":null}\n{\"id\":$A}\n{\"n\":1}\n{\"id\":$B}\n"},
}

func TestExports(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	savings := map[string]func(string) string{
		"LF":     func(s string) string { return s },
		"CRLF":   strings.NewReplacer("\n", "\r\n").Replace,
		"CR":     strings.NewReplacer("\n", "\r").Replace,
		"BOM":    func(s string) string { return "\uFEFF" + s },
		"UTF-16": func(s string) string { out, _ := utf16.NewEncoder().String(s); return out },
	}
	for _, tc := range exports {
		for saving, save := range savings {
			t.Run(tc.name+"/"+saving, func(t *testing.T) {
				var ids []uint64
				input := iotest.OneByteReader(strings.NewReader(save(expand(tc.text))))
				summary, err := Scan(input, Options{Column: tc.column, Base: tc.base}, func(r idtext.Reading) error { ids = append(ids, r.ID); return nil })
				if err != nil || !slices.Equal(ids, []uint64{idA, idB}) || summary.IDs != 2 || summary.Empty != tc.empty {
					t.Fatalf("got %v, %+v, %v", ids, summary, err)
				}
				notes := strings.Join(summary.Notes(), "\n")
				if !strings.Contains(notes, tc.note) || (notes == "") != (tc.note == "" && tc.empty == 0) {
					t.Errorf("notes = %q, want %q", notes, tc.note)
				}
			})
		}
	}
}

func TestWholeRange(t *testing.T) {
	ids, _, err := scanText("0\n007\n42.0\n18446744073709551615\n", "")
	if want := []uint64{0, 7, 42, 1<<64 - 1}; err != nil || !slices.Equal(ids, want) {
		t.Errorf("got %v, %v; want %v", ids, err, want)
	}
}

func TestShortIDsNeedANameOrAColumnOfTheirOwn(t *testing.T) {
	for _, text := range []string{"seat\n7\n8\n", "db=# select sha1 from t limit 2;\n sha1\n------\n 7\n 8\n", "7,\n8,\n", "name,order_id\nann,7\nbob,8\n", "order_no,name\n7,ann\n8,bob\n", "qty,id\n1,7\n1,8\n"} {
		if ids, _, err := scanText(text, ""); err != nil || !slices.Equal(ids, []uint64{7, 8}) {
			t.Errorf("%q gave %v, %v", text, ids, err)
		}
	}
}

func TestBase32ThatLooksLikeAnotherBase(t *testing.T) {
	ids, _, err := scanText("000000000000Z\n0000000000010\n100000000000A\n", "")
	if want := []uint64{31, 32, 1<<60 | 10}; err != nil || !slices.Equal(ids, want) {
		t.Errorf("got %v, %v; want %v", ids, err, want)
	}
}

func TestSignedIDsAreReadAndNoted(t *testing.T) {
	ids, summary, err := scanText("[-9223372036854775807, 9223372036854775809]", "")
	if err != nil || !slices.Equal(ids, []uint64{1<<63 + 1, 1<<63 + 1}) || !strings.Contains(fmt.Sprint(summary.Notes()), "signed") {
		t.Errorf("got %v, %q, %v", ids, summary.Notes(), err)
	}
}

func TestNoRows(t *testing.T) {
	for _, text := range []string{"", "\n\n", "id\n", "id,name\n", "order_id\tname\n", " order_id \n---\n(0 rows)\n", " id \n----\n(0 rows)\n", "Empty set (0.00 sec)\n", "[]"} {
		if ids, _, err := scanText(text, ""); err != nil || len(ids) > 0 {
			t.Errorf("%q gave %v, %v", text, ids, err)
		}
	}
}

var refusals = []struct{ text, column, want string }{
	{text: "$A\nabc\n", want: `line 2: "abc" is not an ID`},
	{text: "abc\n", want: `line 1: "abc" is not an ID`},
	{text: "-5\n$A\n", want: `line 1: "-5" is not an ID`},
	{text: "18446744073709551616\n", want: "line 1: \"18446744073709551616\" is not an ID"},
	{text: "$A $B\n", want: "line 1"},
	{text: "$A\n$B,$C\n", want: "line 2"},
	{text: "ORD-$A\n$B\n", want: "line 1: \"ORD-$A\" seems to hold an ID"},
	{text: "$A\n# $B\n", want: "line 2"},
	{text: "id\n\"1,234,567\"\n", want: "line 2"},
	{text: "id\n$A\n1.23457E+18\n", want: "line 3: 1.23457E+18 was rounded by a spreadsheet"},
	{text: "1,23457E+18\n", want: "line 1: 1,23457E+18 was rounded"},
	{text: "n;ref\na;1,23457E+18\n", want: "line 2: 1,23457E+18 was rounded"},
	{text: "$A.0\n", want: "was rounded"},
	{text: "[\n$A,\n1.2e+18\n]", want: "line 3: 1.2e+18 was rounded"},
	{text: "id\n1234567890123450000\n1234567890123470000\n1234567890123490000\n1234567890123510000\n", want: "line 2: 1234567890123450000 and the values after it were rounded"},
	{text: "id,snowflake_id\n1,$A\n", want: `--column: 1 "id", 2 "snowflake_id"`},
	{text: "a,name,b\n$A,x,$B\n", want: `--column: 1 "a", 3 "b"`},
	{text: "snowflake_id,qty\nNULL,5\n", want: `--column: 1 "snowflake_id", 2 "qty"`},
	{text: "id  name\n$A  ann\n", want: "line 2"},
	{text: "$A,$B\n", want: "--column: 1, 2"},
	{text: `{"a":$A,"b":$B}`, want: `--column: 1 "a", 2 "b"`},
	{text: "id,qty\nf81d4fae-7dec,5\n", want: `line 2: "f81d4fae-7dec" is not an ID`},
	{text: "id,n\n$A,x\n", column: "ref", want: `no column "ref"; give --column one of: 1 "id", 2 "n"`},
	{text: "id,n\n$A,x\n", column: "3", want: `no column "3"`},
	{text: "id,id\n$A,$B\n", column: "id", want: "give --column a number"},
	{text: "n,id\na,$A\nb,7,$B\n", want: "line 3: \"b,7,$B\" has the wrong number of columns (3, not 2)"},
	{text: "n,id\na,$A\n$B\n", want: "line 3"},
	{text: "id,n\n$A,\"open\n$B,x\n", want: "line 2: a quote is never closed"},
	{text: "id,n\n$A,\"open\n$B,\"x\"\n", want: "line 2: a quote is never closed"},
	{text: "{\"id\":$A}\n{\"id\":$B\n", want: "line 2: the JSON value is cut short"},
	{text: "{\"id\":$A}\n{id:$B}\n", want: "is not valid JSON"},
	{text: "{\"id\":$A}\n{\"ref\":$B}\n", want: `line 2 has no member "id"`},
	{text: "-[ RECORD 1 ]--\nid | $A\n", want: `without \G or \x`},
	{text: "order_no,amount\nA-1001,20\nA-1001,30\n", want: `--column: 1 "order_no", 2 "amount"`},
	{text: "A-1001,20\nA-1001,30\n", want: "--column: 1, 2"},
	{text: "name,age\nann,20\nann,30\n", want: "no column is plainly"},
	{text: `{"order":"A-1001","amount":20}`, want: "no column is plainly"},
	{text: "order_no,user_id\nA-1001,$A\nA-1001,$B\n", want: `--column: 1 "order_no", 2 "user_id"`},
	{text: "order_id,user_id\n7,$A\n7,$B\n", want: `--column: 1 "order_id", 2 "user_id"`},
	{text: "name,created_at\nann,1704067200000001\n", want: "no column is plainly"},
	{text: "sid,user_id\n$32A,1\n$32A,2\n", want: `--column: 1 "sid", 2 "user_id"`},
	{text: "a,b,c,d,e\n100,200,300,400,500\n", want: "several columns"},
	{text: "1,234\n1,235\n", want: "several columns"},
	{text: "ORD-1001\nORD-1001\n1001\n1002\n", want: `line 1: "ORD-1001" is not an ID`},
	{text: "A7\n$A\n", want: `line 1: "A7" is not an ID`},
	{text: "Order 1001\n1001\n", want: "line 1"},
	{text: "pending\npending\n1001\n", want: "line 2"},
	{text: "seat\nN/A\n1001\n", want: `line 2: "N/A" is not an ID`},
	{text: "id\n1.001E+03\n", want: "scientific notation"},
	{text: "ann,A-7\nbob,$A\n", want: `line 1: "A-7"`},
	{text: "A-7,x\nA-7,y\n7,z\n", column: "1", want: `line 1: "A-7"`},
	{text: "$62A\n$A\n", want: "--base 62"},
	{text: "1001\n# 1001\n", want: "line 2"},
	{text: "id,n\n1001,a\n#A1001,b\n", want: "line 3"},
	{text: "{\"id\":7}\n{\"ID\":7}\n", want: `line 2 has no member "id"`},
	{text: "{\"id\":7}\n{\"order\":{\"id\":7}}\n", want: `line 2 has no member "id"`},
	{text: "id\n1.000\n2.000\n", want: "line 2: \"1.000\" is not an ID: it may be a fraction"},
	{text: "$A\n1001 1002 1003 1004\n", want: "line 2: \"1001 1002 1003 1004\" may be several numbers"},
	{text: "0000000000009\n000000000000A\n", want: "13 digits on line 1 may be base32 or decimal; give --base 32"},
	{text: "$32A\n$B\n1704067200000\n", want: "13 digits on line 3"},
	{text: "PK\x03\x04\x00\x00", want: "not text"},
}

func TestRefusals(t *testing.T) {
	for _, tc := range refusals {
		if _, _, err := scanText(expand(tc.text), tc.column); err == nil || !strings.Contains(err.Error(), expand(tc.want)) {
			t.Errorf("%q: error = %v, want %q", tc.text, err, tc.want)
		}
	}
}

func TestLimits(t *testing.T) {
	filler := strings.Repeat(strings.Repeat(" ", 1023)+"1\n", maxLineBytes/1024+1)
	var members strings.Builder
	for i := range maxColumns {
		fmt.Fprintf(&members, `"m%d":1,`, i)
	}
	for want, text := range map[string]string{
		"line 2 is longer than 16 MiB":              "1\n" + strings.Repeat("1", maxLineBytes+1),
		"line 2: a quote is never closed":           "id,n\n1,\"" + strings.ReplaceAll(filler, "1", "x") + "\"\n",
		"line 1: there are more than 16384 columns": strings.Repeat("1,", 3_000_000),
		"line 2: there are more than 16384 columns": "id\tn\n" + strings.Repeat("x\t", 3_000_000) + "1",
		"line 3: there are more than 16384 columns": "\n\n{" + members.String() + `"id":1}`,
		"line 4: there are more than 16384 columns": "\n\n\n" + strings.Repeat("a;", 3_000_000),
		"longer than 2048 bytes":                    "1\n" + strings.Repeat("1 ", 3_000_000),
		"does not end within 16 MiB":                "[\n" + strings.ReplaceAll(filler, " ", "1") + "]",
	} {
		if _, _, err := scanText(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %.200v, want %q", err, want)
		}
	}
}

func TestRowsBeyondTheSample(t *testing.T) {
	text, want := "id,note\n", []uint64{}
	for i := range uint64(3 * sampleLines) {
		text += fmt.Sprintf("%d,\"two\nlines\"\n", idA+i)
		want = append(want, idA+i)
	}
	if ids, _, err := scanText(text, ""); err != nil || !slices.Equal(ids, want) {
		t.Errorf("got %d IDs, %v; want %d", len(ids), err, len(want))
	}
}

func TestOnePaddedValueIsADoubt(t *testing.T) {
	ids, summary, err := scanText(expand("$A\n1234567890123450000\n"), "")
	if notes := summary.Notes(); err != nil || len(ids) != 2 || len(notes) != 1 || !strings.Contains(notes[0], "line 2: 1234567890123450000 may have been rounded") {
		t.Errorf("got %v, %q, %v", ids, notes, err)
	}
}

func TestTrueIDsAreNotCalledRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, next := range map[string]func(i uint64) uint64{
		"16 digits":     func(uint64) uint64 { return 1e15 + random.Uint64N(8e15) },
		"19 digits":     func(uint64) uint64 { return 1e18 + random.Uint64N(8e18) },
		"counter":       func(i uint64) uint64 { return 1e18 + i },
		"whole seconds": func(i uint64) uint64 { return (2e11 + i*1000) << 22 },
	} {
		var text []byte
		for i := range uint64(50_000) {
			text = append(strconv.AppendUint(text, next(i), 10), '\n')
		}
		if _, summary, err := scanText(string(text), ""); err != nil || len(summary.Notes()) > 0 {
			t.Errorf("%s: %q, %v", name, summary.Notes(), err)
		}
	}
}

type forbiddenReader struct{ t *testing.T }

func (r forbiddenReader) Read([]byte) (int, error) {
	r.t.Error("waited for more input before delivering an ID")
	return 0, io.EOF
}

func TestDeliversAtOnceAndStopsOnError(t *testing.T) {
	stop := errors.New("stop")
	for _, text := range []string{"$A\n", "id\r\n$A\r\n", "{\"id\":$A}\n"} {
		input := io.MultiReader(strings.NewReader(expand(text)), forbiddenReader{t})
		if _, err := Scan(input, Options{}, func(idtext.Reading) error { return stop }); !errors.Is(err, stop) {
			t.Errorf("%q: error = %v", text, err)
		}
	}
}

func TestReadErrorDeliversNoHalfID(t *testing.T) {
	broken := errors.New("broken")
	summary, err := Scan(io.MultiReader(strings.NewReader("1234\n56"), iotest.ErrReader(broken)), Options{}, func(idtext.Reading) error { return nil })
	if !errors.Is(err, broken) || summary.IDs != 1 {
		t.Errorf("got %+v, %v", summary, err)
	}
}

// No input may cause a panic or an ID that it does not spell out.
func FuzzScan(f *testing.F) {
	for _, tc := range exports {
		f.Add(expand(tc.text), tc.column)
	}
	for _, tc := range refusals {
		f.Add(expand(tc.text), tc.column)
	}
	f.Fuzz(func(t *testing.T, text, column string) {
		var readings []idtext.Reading
		summary, _ := Scan(strings.NewReader(text), Options{Column: column}, func(r idtext.Reading) error {
			readings = append(readings, r)
			return nil
		})
		if summary.IDs != int64(len(readings)) {
			t.Errorf("counted %d IDs, delivered %d", summary.IDs, len(readings))
		}
		if !utf8.ValidString(text) || otherDigits.MatchString(text) {
			return // idtext's fuzz test follows digits that are not ASCII
		}
		digits := notDigits.ReplaceAllString(text, "")
		for _, r := range readings {
			if r.Form != idtext.Decimal {
				continue
			}
			var found bool
			if _, digits, found = strings.Cut(digits, strconv.FormatUint(r.ID, 10)); !found {
				t.Fatalf("%d is not in the input, or is out of order", r.ID)
			}
		}
	})
}

var (
	notDigits   = regexp.MustCompile(`\D+`)
	otherDigits = regexp.MustCompile(`[^\P{Nd}0-9]`)
)

// Whatever surrounds a list's ID, it is delivered or the scan fails.
func FuzzListLosesNothing(f *testing.F) {
	f.Add("title", "footer")
	f.Add("id", "(1 row)")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.ContainsAny(before+after, `"{[`) || !utf8.ValidString(before) {
			t.Skip("the ID may be inside another value, or read as UTF-16")
		}
		ids, _, err := scanText(before+expand("\n$A\n")+after, "")
		if err == nil && !slices.Contains(ids, idA) {
			t.Errorf("lost the ID; got %v", ids)
		}
	})
}

func BenchmarkScanList(b *testing.B) {
	text := lines(100_000, busyAny)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Scan(strings.NewReader(text), Options{}, func(idtext.Reading) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
