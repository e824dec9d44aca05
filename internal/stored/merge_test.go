package stored

import (
	"strings"
	"testing"
)

// record has the attributes "name=value name=value".
func record(name string, mark int64, attrs string) Record {
	rec := Record{Name: "default/" + name, Mark: mark, Version: 1, Attrs: map[string]string{}}
	for attr := range strings.FieldsSeq(attrs) {
		name, value, _ := strings.Cut(attr, "=")
		rec.Attrs[name] = value
	}
	return rec
}

func TestMerge(t *testing.T) {
	worker := func(mark int64, attrs string) Record { return record("worker/1", mark, attrs) }
	key := func(mark int64, attrs string) Record { return record("key/order", mark, attrs) }
	space := func(mark int64, attrs string) Record { return record("space", mark, "space=s "+attrs) }
	var absent Record
	for name, c := range map[string]struct{ a, b, want Record }{
		"the higher mark brings its attributes":  {record("other", 1, "x=1"), record("other", 2, "y=2"), record("other", 2, "y=2")},
		"an absent record has no say":            {absent, worker(-5, "owner=a"), worker(-5, "owner=a")},
		"an owner that both name counts":         {worker(1, "owner=a"), worker(2, "owner=a"), worker(2, "owner=a")},
		"a disputed owner does not":              {worker(1, "owner=a"), worker(2, "owner=b"), worker(2, "")},
		"nor does one who has released":          {worker(1, ""), worker(2, "owner=b"), worker(2, "")},
		"aside counts from the lower copy":       {worker(0, "aside=true holder=u"), worker(2, "owner=b holder=h"), worker(2, "aside=true holder=u")},
		"a halt on the lower copy is over":       {key(1, "halted=5"), key(9, ""), key(9, "since=9")},
		"a halt on the higher copy counts":       {key(1, ""), key(9, "halted=20"), key(9, "halted=20 since=9")},
		"so does one on a tie":                   {key(9, ""), key(9, "halted=20"), key(9, "halted=20 since=9")},
		"two halts note the higher mark":         {key(9, "halted=30"), key(9, "halted=20"), key(9, "halted=30 since=9")},
		"grants that both list count":            {key(9, "grants=a:9"), key(9, "grants=a:9"), key(9, "grants=a:9")},
		"other grants prove nothing":             {key(9, "grants=a:9"), key(9, "since=2"), key(9, "since=9")},
		"nor do those of one store":              {absent, key(9, "grants=a:9"), key(9, "since=9")},
		"the later settings of a space win":      {space(3, "workers=0-9"), space(4, "workers=0-3"), space(4, "workers=0-3")},
		"an emptied store outdates a sync":       {absent, space(4, "synced=true"), space(4, "synced=outdated")},
		"and ends the one that is still running": {absent, space(4, "syncing=x"), space(4, "")},
	} {
		for _, both := range [][2]Record{{c.a, c.b}, {c.b, c.a}} {
			a, b := both[0].Clone(), both[1].Clone()
			if got, err := Merge(a, b); err != nil || !SameContent(got, c.want) {
				t.Errorf("%s: %+v and %+v gave %+v, %v", name, both[0], both[1], got, err)
			}
			if !SameContent(a, both[0]) || !SameContent(b, both[1]) {
				t.Errorf("%s: the copies were changed", name)
			}
		}
	}
	if got, err := Merge(absent, absent); got.Exists() || err != nil {
		t.Errorf("two absent records gave %+v, %v", got, err)
	}
}
