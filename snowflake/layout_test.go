package snowflake_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/seeded"
	"github.com/firn/firn/snowflake"
)

func mustLayout(t testing.TB, spec string) snowflake.Layout {
	t.Helper()
	layout, err := snowflake.ParseLayout(spec)
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

func readTable(t *testing.T, name string) (rows [][]string) {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[1:]
}

func TestPresets(t *testing.T) {
	rows := readTable(t, "layouts.tsv")
	if len(rows) != len(snowflake.Presets()) {
		t.Errorf("%d presets, want %d", len(snowflake.Presets()), len(rows))
	}
	for _, row := range rows {
		want := mustLayout(t, fmt.Sprintf("%s,epoch=%s,tick=%sms", row[3], row[1], row[2]))
		if got := mustLayout(t, row[0]); got != want || want.String() != row[0] {
			t.Errorf("%s is %s, want %s", row[0], got.Spec(), want.Spec())
		}
	}
}

func TestOtherNamesOfTwitter(t *testing.T) {
	for _, name := range []string{"mybatis-plus", "hutool", "MyBatis-Plus"} {
		if got := mustLayout(t, name); got != mustLayout(t, "twitter") || got.String() != "twitter" {
			t.Errorf("%s is %s", name, got)
		}
	}
	if names := snowflake.PresetNames(); len(names) != len(snowflake.Presets())+2 {
		t.Errorf("the names are %q", names)
	}
}

func TestPublishedIDs(t *testing.T) {
	for _, row := range readTable(t, "vectors.tsv") {
		layout := mustLayout(t, row[0])
		id, _ := strconv.ParseUint(row[1], 10, 64)
		var fields []string
		for i, value := range layout.Values(id)[1:] {
			fields = append(fields, fmt.Sprintf("%s=%d", layout.Fields()[i+1].Name, value))
		}
		parts := layout.Decode(id)
		if got := fmt.Sprint(parts.Time.UnixMilli(), fields); got != row[2]+" ["+row[3]+"]" {
			t.Errorf("%s %d decodes to %s, want %s %s", row[0], id, got, row[2], row[3])
		}
		if back, err := layout.Compose(parts); err != nil || uint64(back) != id {
			t.Errorf("%s %d composes back to %d, %v", row[0], id, back, err)
		}
	}
}

var anyLayout = rapid.Custom(func(t *rapid.T) snowflake.Layout {
	fields := []snowflake.Field{{Name: "sequence", Bits: rapid.IntRange(1, 12).Draw(t, "sequence")}}
	total := fields[0].Bits
	for i, bits := range rapid.SliceOfN(rapid.IntRange(1, 7), 0, 4).Draw(t, "nodes") {
		fields, total = append(fields, snowflake.Field{Name: fmt.Sprint("node", i), Bits: bits}), total+bits
	}
	timeField := snowflake.Field{Name: "time", Bits: min(64-total, rapid.IntRange(20, 43).Draw(t, "time"))}
	layout, err := snowflake.NewLayout(
		time.UnixMilli(rapid.Int64Range(0, 2e12).Draw(t, "epoch")),
		time.Duration(rapid.IntRange(1, 1000).Draw(t, "tick"))*time.Millisecond,
		append([]snowflake.Field{timeField}, rapid.Permutation(fields).Draw(t, "order")...)...)
	if err != nil {
		t.Fatal(err)
	}
	return layout
})

func TestLayoutProperties(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		layout := anyLayout.Draw(t, "layout")
		if back, err := snowflake.ParseLayout(layout.Spec()); err != nil || back != layout {
			t.Fatalf("%s parses to %s, %v", layout, back, err)
		}
		at := time.UnixMilli(rapid.Int64Range(layout.Epoch().UnixMilli(), layout.End().UnixMilli()-1).Draw(t, "time"))
		worker, sequence := rapid.Int64Range(0, layout.Workers()-1).Draw(t, "worker"), rapid.Int64Range(0, layout.PerTick()-1).Draw(t, "sequence")
		id, err := layout.Compose(snowflake.Parts{Time: at, Worker: worker, Sequence: sequence})
		if err != nil || id < 0 {
			t.Fatalf("composed %d, %v", id, err)
		}
		parts := layout.Decode(uint64(id))
		if early := at.Sub(parts.Time); parts.Worker != worker || parts.Sequence != sequence || early < 0 || early >= layout.Tick() {
			t.Fatalf("decoded %+v", parts)
		}
		var flat uint64
		for i, f := range layout.Fields() {
			if f.Name != "time" && f.Name != "sequence" {
				flat = flat<<f.Bits | layout.Values(uint64(id))[i]
			}
		}
		if flat != uint64(worker) {
			t.Fatalf("the node fields read %d, want %d", flat, worker)
		}
		lo, hi, err := layout.Bounds(at, at)
		if err != nil || id < lo || id > hi || int64(hi-lo)+1 != layout.Workers()*layout.PerTick() {
			t.Fatalf("%d has the bounds %d..%d, %v", id, lo, hi, err)
		}
	})
}

func TestParseAgreesWithDecode(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		id := rapid.Uint64().Draw(t, "id")
		ts, region, worker, sequence := snowflake.Parse(id)
		got := snowflake.Parts{Time: snowflake.ToTime(ts), Worker: int64(region*32 + worker), Sequence: int64(sequence)}
		if want := snowflake.DefaultLayout().Decode(id); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestComposeRefusesWhatDoesNotFit(t *testing.T) {
	layout := mustLayout(t, "time:35,worker:18,sequence:10,epoch=2020-01-01")
	epoch := layout.Epoch()
	for want, parts := range map[string]snowflake.Parts{
		"worker 462146 is outside 0..262143": {Time: epoch, Worker: 462146},
		"sequence -1 is outside 0..1023":     {Time: epoch, Sequence: -1},
		"before the layout's epoch":          {Time: epoch.Add(-1)},
		"past the layout's end":              {Time: layout.End()},
	} {
		if _, err := layout.Compose(parts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := (snowflake.Layout{}).Compose(snowflake.Parts{}); !errors.Is(err, firn.ErrInvalid) {
		t.Errorf("the zero Layout gives %v", err)
	}
}

func TestSixtyFourBitLayouts(t *testing.T) {
	discord := mustLayout(t, "discord")
	if got, want := discord.Values(math.MaxUint64), []uint64{1<<42 - 1, 31, 31, 4095}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if lo, hi, err := discord.Bounds(time.Time{}, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)); lo != 0 || hi != math.MaxInt64 || err != nil {
		t.Errorf("all time is %d..%d, %v", lo, hi, err)
	}
}

func TestBoundsRefusesEmptySpans(t *testing.T) {
	layout := snowflake.DefaultLayout()
	epoch, end := layout.Epoch(), layout.End()
	for _, span := range [][2]time.Time{{epoch.Add(time.Hour), epoch}, {epoch.Add(-time.Hour), epoch.Add(-1)}, {end, end.Add(time.Hour)}} {
		if lo, hi, err := layout.Bounds(span[0], span[1]); err == nil {
			t.Errorf("%v gives %d..%d", span, lo, hi)
		}
	}
}

func TestParseLayout(t *testing.T) {
	for _, spec := range []string{
		" Default\r\n",
		"Time:41, Region:5, Worker : 5, Sequence:12, Epoch = 2020-01-01",
		"epoch=2020-01-01T08:00:00+08:00,tick=1ms,time:41,region:5,worker:5,sequence:12",
		"time:41,region:5,worker:5,sequence:12,epoch:1577836800000",
	} {
		if got := mustLayout(t, spec); got != snowflake.DefaultLayout() {
			t.Errorf("%q gives %s", spec, got)
		}
	}
	for spec, want := range map[string]string{
		"twiter":                                   "twitter",
		"time:41,sequence:12":                      "epoch is missing",
		"time:41,sequence:12,epoch=1577836800":     "seconds?",
		"time:41,sequence:12,epoch=01/02/2020":     "not a date",
		"time:41,sequence:12,epoch=0,tick=1us":     "whole milliseconds",
		"time:41,sequence:12,epoch=0,epoch=0":      "twice",
		"time:41,sequence:12,epoc=0":               "not name:bits",
		"sequence:12,time:41,epoch=0":              "first field",
		"time:41,worker:10,epoch=0":                "sequence",
		"time:41,worker:12,sequence:12,epoch=0":    "65 bits",
		"time:41,worker:0,sequence:12,epoch=0":     "0 bits",
		"time:20,worker:33,sequence:2,epoch=0":     "32 bits",
		"time:60,sequence:2,epoch=0":               "2^53",
		"time:41,<b>:1,sequence:12,epoch=0":        "field name",
		strings.Repeat("time:41,sequence:12,", 99): "1024 bytes",
	} {
		if _, err := snowflake.ParseLayout(spec); !errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", spec, err, want)
		}
	}
}

func FuzzParseLayout(f *testing.F) {
	for _, layout := range snowflake.Presets() {
		f.Add(layout.Spec(), uint64(math.MaxUint64))
	}
	f.Fuzz(func(t *testing.T, spec string, id uint64) {
		layout, err := snowflake.ParseLayout(spec)
		if err != nil {
			return
		}
		if back, err := snowflake.ParseLayout(layout.Spec()); err != nil || back != layout {
			t.Fatalf("%s parses to %s, %v", layout, back, err)
		}
		parts := layout.Decode(id)
		if back, err := layout.Compose(parts); parts.Time.Before(layout.End()) && (err != nil || back < 0 || layout.Decode(uint64(back)) != parts) {
			t.Fatalf("%+v composes to %d, %v", parts, back, err)
		}
	})
}
