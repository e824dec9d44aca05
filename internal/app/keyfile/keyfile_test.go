package keyfile

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
)

// summary gives each key of a file as name/start/step/format/ordered.
func summary(t *testing.T, file string, defaults keyjson.Definition) string {
	t.Helper()
	rows, err := Read(strings.NewReader(file), defaults)
	if err != nil {
		t.Errorf("%q was refused: %v", file, err)
	}
	var keys []string
	for _, row := range rows {
		keys = append(keys, fmt.Sprintf("%s/%d/%d/%s/%t", row.Key, row.New.Mark, row.New.Step, row.Format, row.Ordered))
	}
	return strings.Join(keys, " ")
}

func TestAListOfNamesAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("order\r\n订单:1\r\n")
	for _, file := range []string{
		"order\n订单:1\n", "order\r订单:1", "\uFEFForder\r\n\r\n\uFEFF订单:1\r\n\x1a", utf16,
		" order \t\n\u00a0订单:1\u200b\n", "\"order\",\n\"订单:1\"\n", "# our keys\n  # two\norder\n订单:1\norder\n",
		"Key\norder\n订单:1\n", "Keys for the shop\n\nname\norder\n订单:1\n",
	} {
		if got := summary(t, file, keyjson.Definition{}); got != "order/1/1000//false 订单:1/1/1000//false" {
			t.Errorf("%q gave %s", file, got)
		}
	}
}

func TestATableAsPeopleSaveIt(t *testing.T) {
	for _, file := range []string{
		"key,start,format,ordered\nuser,100,,\nold invoice,,\"I,{n}\",true\n",
		"sep=;\r\nKey;Start;Format;Ordered;\r\nuser;0100;;NO;\r\n;;;;\r\nold invoice;;I,{n};TRUE\r\n",
		"ordered\tformat\tstart\tname\n\t\t100.0\tuser\nyes\tI,{n}\t\told invoice\n",
		"Keys of the shop,,,\n key , start , format , ordered \n user , 100 , , 0\n\"old invoice\", , \"I,{n}\", 1 \n",
		"key,start,format,ordered,notes\nuser,100,,,\"a, b\"\nkey,start,format,ordered,notes\nold invoice,,\"I,{n}\",y,\n",
	} {
		if got := summary(t, file, keyjson.Definition{}); got != "user/100/1000//false old invoice/1/1/I,{n}/true" {
			t.Errorf("%q gave %s", file, got)
		}
	}
}

func TestCellsBeatTheDefaults(t *testing.T) {
	defaults := keyjson.Definition{Start: new(keyjson.Whole(7)), Settings: keyjson.Settings{Ordered: true}}
	if got := summary(t, "key,start,ordered\na,9,no\nb,,\n", defaults); got != "a/9/1000//false b/7/1//true" {
		t.Errorf("got %s", got)
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                          "names no keys",
		"key,start\n":                               "names no keys",
		"Our keys\norder\n":                         `line 1: "Our keys" has a space`,
		"order,5\n":                                 "line 1: \"order,5\" has several cells",
		"'order'\n":                                 "line 1: \"'order'\" has a space or a quote",
		"order\nkey\n":                              "line 1: it stands above the header in line 2",
		"a b,5\nkey,start\nz,5\n":                   "line 1: it stands above",
		"key,stat\na,5\n":                           "line 1: the column \"stat\" is not a setting: did you mean start?",
		"key,step,Step\n":                           "line 1: two columns give the step",
		"key,start\r\n\r\na,0\r\n":                  "line 3: start must be 1 or more",
		"key,max\na,0\n":                            "line 2: max must be 1 or more",
		"key,period,digits\na,day,0\n":              "line 2: digits must be 1 or more",
		"key,start\na,1.23E+17\n":                   "line 2: start must be a whole number",
		"key;start\na;5.000\n":                      "line 2: start must be a whole number",
		"key,start\na,9007199254740992.0\n":         "line 2: start must be a whole number",
		"key,start\na,5,000\n":                      `line 2: "000" is in a column that has no heading`,
		"key,start\na,5\nb":                         "line 3: it has fewer cells",
		"key,start\n,5\n":                           `line 2: key "" must be`,
		"key,start\n\"a,5\nb,6\n":                   "line 2: its quotes",
		"key,ordered\na,maybe\n":                    "line 2: ordered must be true or false",
		"key,ordered,step\na,yes,5\n":               "line 2: ordered and step contradict",
		"key,start\na,5\nb,5\na,6\n":                `line 4: key "a" is also in line 2`,
		"key,start\na,5\nb,5\nTotal,10\n":           "line 4: it looks like a spreadsheet's total",
		"a\ncaf\xe9\n":                              "line 2: it is not UTF-8",
		"a\x00b\x00":                                "line 1: it is not UTF-8",
		strings.Repeat("k", segment.MaxKeyBytes+1):  "1 to 255 bytes",
		strings.Repeat("k", maxLineBytes+1):         "line 1: it is longer than",
		strings.Repeat("a b\n", maxShownFaults+100): "\nand 100 more",
	} {
		if rows, err := Read(strings.NewReader(file), keyjson.Definition{}); err == nil || rows != nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %d rows and the error %v, want %q", file, len(rows), err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("\n", len(p))), nil }

func TestLimits(t *testing.T) {
	var file strings.Builder
	for i := range MaxKeys {
		fmt.Fprintf(&file, "k%d\n", i)
	}
	if rows, err := Read(strings.NewReader(file.String()), keyjson.Definition{}); len(rows) != MaxKeys {
		t.Errorf("a full file gave %d rows: %v", len(rows), err)
	}
	for want, input := range map[string]io.Reader{"100000 keys": strings.NewReader(file.String() + "more"), "32 MiB": endless{}} {
		if _, err := Read(input, keyjson.Definition{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the limit of %s", err, want)
		}
	}
}

// FuzzRead checks that whatever is accepted names valid keys once each, and reads the same from a clean file.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a\nb\n", "\uFEFFA title\r\nKey;Start;format\r\n\"a;b\";5;x{n}\r\n", "name\tperiod\tdigits\na\tDay\t3\n", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		rows, err := Read(strings.NewReader(file), keyjson.Definition{})
		if (err == nil) == (len(rows) == 0) {
			t.Fatalf("got %d rows and the error %v", len(rows), err)
		}
		if err != nil {
			return
		}
		var clean strings.Builder
		out := csv.NewWriter(&clean)
		_ = out.Write([]string{"start", "key"})
		for i, row := range rows {
			if !utf8.ValidString(row.Key) || row.Key != trim(row.Key) || len(row.Key) > segment.MaxKeyBytes || i > 0 && row.Line <= rows[i-1].Line {
				t.Fatalf("line %d gave the key %q", row.Line, row.Key)
			}
			_ = out.Write([]string{fmt.Sprint(row.New.Mark), row.Key})
		}
		_ = out.Write([]string{"1", "the last key"})
		out.Flush()
		again, err := Read(strings.NewReader(clean.String()), keyjson.Definition{})
		same := func(a, b *Row) bool { return a.Key == b.Key && a.New.Mark == b.New.Mark }
		if len(again) < len(rows) || !slices.EqualFunc(rows, again[:len(rows)], same) {
			t.Fatalf("%q gave other keys (%v)", clean.String(), err)
		}
	})
}
