package keyspec

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/stored"
)

var christmas = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func newKind(t testing.TB, s Spec) *Kind {
	t.Helper()
	k, err := New(s, christmas)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func requireRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	if !errors.Is(err, firn.ErrInvalid) {
		t.Fatalf("got %v, want a refusal that names %q", err, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not name %q", err, word)
		}
	}
}

func TestRefusalsNameTheSettings(t *testing.T) {
	for _, c := range []struct {
		spec  Spec
		words []string
	}{
		{Spec{Ordered: true, Step: 5}, []string{"ordered", "step"}},
		{Spec{Digits: 4}, []string{"digits", "period"}},
		{Spec{Zone: "UTC"}, []string{"zone", "period"}},
		{Spec{Period: "week"}, []string{"period", "week"}},
		{Spec{Period: "day", Digits: 12}, []string{"digits", "1 to 11"}},
		{Spec{Period: "year", Digits: -1}, []string{"digits", "1 to 15"}},
		{Spec{Period: "day", Zone: "Asia/Shang"}, []string{"zone", "Asia/Shang"}},
		{Spec{Period: "day", Zone: "Local"}, []string{"zone"}},
		{Spec{Period: "day", Zone: "../../etc/passwd"}, []string{"zone"}},
		{Spec{Period: "day", Max: math.MaxInt32}, []string{"max", "period", "digits"}},
		{Spec{Period: "day", Start: 500}, []string{"start", "period", "20261225000001"}},
		{Spec{Period: "day", Start: 20261226000001}, []string{"start", "period"}},
		{Spec{Start: 10, Max: 9}, []string{"max", "start"}},
		{Spec{Start: -1}, []string{"start"}},
		{Spec{Max: -1}, []string{"max"}},
		{Spec{Max: math.MaxInt64}, []string{"max"}},
		{Spec{Step: MaxStep + 1}, []string{"step"}},
	} {
		_, err := New(c.spec, christmas)
		requireRefusal(t, err, c.words...)
	}
}

func TestDefaults(t *testing.T) {
	for given, want := range map[Spec]Spec{
		{}:                         {Start: 1, Step: 1000},
		{Ordered: true}:            {Start: 1, Ordered: true},
		{Family: true}:             {Start: 1, Step: 10, Family: true},
		{Max: 500}:                 {Start: 1, Step: 1, Max: 500},
		{Period: " Day "}:          {Start: 1, Step: 1000, Period: "day", Digits: 6, Zone: "UTC"},
		{Period: "day", Digits: 4}: {Start: 1, Step: 10, Period: "day", Digits: 4, Zone: "UTC"},
	} {
		if got := newKind(t, given).Spec; got != want {
			t.Errorf("%+v became %+v, want %+v", given, got, want)
		}
	}
}

func TestSettingsSurviveARecord(t *testing.T) {
	spec := newKind(t, Spec{Period: "month", Digits: 3, Zone: "Europe/Berlin", Format: "{yyyy}/{mm}/{n}", Ordered: true, Max: 203001999}).Spec
	spec.EarlierFormats = "A{yyyy}{mm}{n}\nB{yyyy}{mm}{n}"
	rec := stored.Record{}.Clone()
	spec.Write(rec)
	if got := Read(rec); got != spec {
		t.Errorf("read %+v, wrote %+v", got, spec)
	}
}

func TestPlainKeyIsStoredAsReleased(t *testing.T) {
	rec := stored.Record{}.Clone()
	newKind(t, Spec{Start: 7, Step: 50}).Write(rec)
	if len(rec.Attrs) != 1 || rec.Attrs["step"] != "50" {
		t.Errorf("its attributes are %v", rec.Attrs)
	}
}

func TestRevise(t *testing.T) {
	const mark = 101
	bounded, dated, plain := Spec{Max: 1000}, Spec{Period: "day"}, Spec{}
	for _, c := range []struct {
		spec    Spec
		edit    func(*Spec)
		refusal string
	}{
		{plain, func(s *Spec) { s.Step = 5 }, ""},
		{plain, func(s *Spec) { s.Format = "A{n}" }, ""},
		{bounded, func(s *Spec) { s.Max = 5000 }, ""},
		{bounded, func(s *Spec) { s.Max = mark - 1 }, ""},
		{bounded, func(s *Spec) { s.Max = mark - 2 }, "too low"},
		{bounded, func(s *Spec) { s.Max = 0 }, "max"},
		{plain, func(s *Spec) { s.Max = 5000 }, "max"},
		{plain, func(s *Spec) { s.Step = 0 }, "step"},
		{plain, func(s *Spec) { s.Start = 9 }, "advance"},
		{plain, func(s *Spec) { s.Ordered = true }, "ordered"},
		{plain, func(s *Spec) { s.Family = true }, "family"},
		{plain, func(s *Spec) { s.Format = "A" }, "{n}"},
		{dated, func(s *Spec) { s.Period = "month" }, "period"},
		{dated, func(s *Spec) { s.Digits = 7 }, "digits"},
		{dated, func(s *Spec) { s.Zone = "Asia/Tokyo" }, "zone"},
		{Spec{Ordered: true}, func(s *Spec) { s.Step = 5 }, "ordered"},
	} {
		spec := newKind(t, c.spec).Spec
		want := spec
		c.edit(&want)
		got, err := spec.Revise(want, mark)
		if c.refusal != "" {
			requireRefusal(t, err, c.refusal)
		} else if err != nil || got != want {
			t.Errorf("changing %+v to %+v gave %+v, %v", spec, want, got, err)
		}
	}
}
