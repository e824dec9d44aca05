package keyspec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		spec  Spec
		id    int64
		label string
	}{
		{Spec{Period: "day", Format: "ORD-{yyyy}{mm}{dd}-{n}"}, 20261225000123, "ORD-20261225-000123"},
		{Spec{Period: "day", Format: "{DD}.{MM}.{YYYY}/{n:1}"}, 20261225000123, "25.12.2026/123"},
		{Spec{Period: "day", Format: "{yyyy}{mm}{dd}{n}"}, 20260231000001, "20260231000001"}, // digits, not a date
		{Spec{Period: "month", Digits: 2, Format: "{n:4}-{yyyy}{mm}"}, 20261207, "0007-202612"},
		{Spec{Period: "year", Digits: 15, Format: "{yyyy}-{n:1}"}, 2026999999999999999, "2026-999999999999999"},
		{Spec{Format: "{n}"}, math.MaxInt64, "9223372036854775807"},
		{Spec{Format: "INV{n:03}"}, 7, "INV007"},
		{Spec{Format: "INV{n:3}"}, 12345, "INV12345"},
		{Spec{Format: "订单{{{n}}}"}, 5, "订单{5}"},
	} {
		k := newKind(t, c.spec)
		if got, err := k.Label(c.id); got != c.label {
			t.Errorf("%q gives %d the label %q, %v; want %q", c.spec.Format, c.id, got, err, c.label)
		}
		for _, typed := range []string{c.label, " " + strings.ToLower(c.label) + "\r\n"} {
			if got, err := k.ParseLabel(typed); got != c.id {
				t.Errorf("%q reads %q as %d, %v", c.spec.Format, typed, got, err)
			}
		}
	}
}

func TestForeignIDsAndLabelsAreRefused(t *testing.T) {
	k := newKind(t, Spec{Period: "day", Format: "ORD-{yyyy}{mm}{dd}-{n}"})
	for _, id := range []int64{0, -20261225000123, 123, 20261225000000, 202612250001234} {
		_, err := k.Label(id)
		requireRefusal(t, err, "not an ID")
	}
	for _, label := range []string{"", "ORD-20261225-123", "ORD-20261225-000000", "INV-20261225-000123", "ORD-20261225-00012x", "ORD-20261225-0001234", "ORD-+0261225-000123"} {
		_, err := k.ParseLabel(label)
		requireRefusal(t, err, "not a label")
	}
	_, err := newKind(t, Spec{Format: "{n}"}).ParseLabel("9223372036854775808")
	requireRefusal(t, err, "not a label")
	_, err = newKind(t, Spec{}).Label(1)
	requireRefusal(t, err, "no format")
}

func TestFormatsThatAreRefused(t *testing.T) {
	for spec, word := range map[Spec]string{
		{Format: "ORD"}:                                 "needs {n}",
		{Format: "{n}{n}"}:                              "twice",
		{Format: "{yyyy}-{n}"}:                          "no period",
		{Format: "{n"}:                                  "brace",
		{Format: "{id}"}:                                "{id}",
		{Format: "{n:20}"}:                              "{n:20}",
		{Format: "{n} "}:                                "spaces",
		{Format: "A{n}\nB{n}"}:                          "control",
		{Format: "\n"}:                                  "control",
		{Format: "\xff{n}"}:                             "UTF-8",
		{Format: strings.Repeat("x", 98) + "{n}"}:       "100 bytes",
		{Period: "day", Format: "{yyyy}{mm}-{n}"}:       "needs {dd}",
		{Period: "day", Format: "{mm}{dd}-{n}"}:         "needs {yyyy}",
		{Period: "day", Format: "{yy}{mm}{dd}-{n}"}:     "centuries",
		{Period: "month", Format: "{yyyy}{mm}{dd}-{n}"}: "period month",
	} {
		_, err := New(spec, christmas)
		requireRefusal(t, err, word)
	}
}

func reformat(s Spec, format string) (Spec, error) {
	want := s
	want.Format = format
	return s.Revise(want, 1)
}

func TestChangedFormat(t *testing.T) {
	for _, c := range []struct {
		period, from, to string
		clash            bool
	}{
		{"", "A{n}", "B{n}", false},
		{"", "A{n}", "A{n:6}", false},
		{"", "A{n}", "a{n}", false},
		{"", "A{n}", "A0{n}", false},
		{"", "A{n}", "A1{n}", true},
		{"", "A{n}", "a{n}0", true},
		{"day", "{yyyy}{mm}{dd}-{n}", "{yyyy}{dd}{mm}-{n}", true},
		{"day", "{yyyy}{mm}{dd}-{n}", "{yyyy}{mm}{dd}/{n}", false},
	} {
		old := newKind(t, Spec{Period: c.period, Format: c.from})
		spec, err := reformat(old.Spec, c.to)
		if c.clash {
			requireRefusal(t, err, c.from, c.to)
			// Nor is there a way round it.
			between, _ := reformat(old.Spec, "")
			_, err = reformat(between, c.to)
			requireRefusal(t, err, c.from, c.to)
			continue
		}
		if err != nil {
			t.Errorf("%+v: %v", c, err)
			continue
		}
		id := old.opening(christmas) + 41
		label, _ := old.Label(id)
		if got, err := newKind(t, spec).ParseLabel(label); got != id {
			t.Errorf("%+v: the old label %q reads as %d, %v", c, label, got, err)
		}
	}
}

func TestEarlierFormatsAreLimited(t *testing.T) {
	spec := newKind(t, Spec{}).Spec
	var err error
	for letter := 'A'; letter <= 'A'+maxEarlierFormats && err == nil; letter++ {
		spec, err = reformat(spec, string(letter)+"{n}")
	}
	if _, back := reformat(spec, "A{n}"); err != nil || back != nil {
		t.Fatal(err, back)
	}
	_, err = reformat(spec, "Z{n}")
	requireRefusal(t, err, "at most 10")
}

// TestAcceptedFormatsNeverShareALabel tries every small ID on pairs of formats that are made to look alike.
func TestAcceptedFormatsNeverShareALabel(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var accepted, refused int
	for range 300 {
		var formats [2]string
		for i := range formats {
			formats[i] = pick("", "a", "A", "0", "1", "00", "a1") + pick("{n}", "{n:2}", "{n:3}") + pick("", "", "0", "1", "a")
		}
		old := newKind(t, Spec{Format: formats[0]})
		spec, err := reformat(old.Spec, formats[1])
		if err != nil {
			refused++
			continue
		}
		accepted++
		owners := map[string]int64{}
		for _, k := range []*Kind{old, newKind(t, spec)} {
			for id := int64(1); id < 1200; id++ {
				label, _ := k.Label(id)
				if other, taken := owners[strings.ToLower(label)]; taken && other != id {
					t.Fatalf("%q give both %d and %d the label %q", formats, other, id, label)
				}
				owners[strings.ToLower(label)] = id
			}
		}
	}
	if accepted == 0 || refused == 0 {
		t.Errorf("%d changes were accepted and %d refused", accepted, refused)
	}
}

func FuzzLabels(f *testing.F) {
	f.Add("ORD-{yyyy}{mm}{dd}-{n}", "{n:8}/{dd}{mm}{yyyy}", uint8(1), int64(20261225000123), "ord-20261225-000123")
	f.Add("{{{n:3}}}", "1{n}", uint8(0), int64(7), "{007}")
	f.Fuzz(func(t *testing.T, first, second string, period uint8, id int64, text string) {
		k, err := New(Spec{Format: first, Period: []string{"", "day", "month", "year"}[period%4]}, christmas)
		if err != nil {
			return
		}
		label, err := k.Label(id)
		if spec, refusal := reformat(k.Spec, second); refusal == nil {
			k = newKind(t, spec)
		}
		if back, _ := k.ParseLabel(label); err == nil && back != id {
			t.Errorf("%d has the label %q, which reads as %d", id, label, back)
		}
		if parsed, err := k.ParseLabel(text); err == nil && !strings.ContainsAny(text, fmt.Sprint(parsed%10)) {
			t.Errorf("%q reads as %d", text, parsed)
		}
	})
}
