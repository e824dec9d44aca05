package vectors_test

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/testing/vectors"
	"github.com/firn/firn/snowflake"
)

func TestLabelsAreTheServers(t *testing.T) {
	for _, v := range vectors.Read(t).Labels {
		labels, err := keyspec.NewLabels(v.Settings)
		if err != nil {
			t.Fatal(err)
		}
		if label, err := labels.Label(int64(v.ID)); label != v.Label || !errors.Is(err, vectors.Errors[v.Error]) {
			t.Errorf("%+v: got %q, %v", v, label, err)
		}
	}
}

func TestLayoutsAreTheServers(t *testing.T) {
	for _, v := range vectors.Read(t).Layouts {
		layout, err := snowflake.NewLayout(time.UnixMilli(v.Layout.EpochMs), time.Duration(v.Layout.TickMs)*time.Millisecond, v.Layout.Fields...)
		if named, _ := snowflake.ParseLayout(v.Name); err != nil || layout != named {
			t.Fatalf("%s is spelled out as %s (error %v)", v.Name, layout.Spec(), err)
		}
		for _, want := range v.Decode {
			parts, fields := layout.Decode(uint64(want.ID)), map[string]uint64{}
			for i, value := range layout.Values(uint64(want.ID))[1:] {
				fields[v.Layout.Fields[i+1].Name] = value
			}
			if parts.Time.UnixMilli() != want.UnixMs || parts.Worker != want.Worker || parts.Sequence != want.Sequence || !maps.Equal(fields, want.Fields) {
				t.Errorf("%s: got %+v and %v, want %+v", v.Name, parts, fields, want)
			}
		}
		for _, want := range v.Bounds {
			lowest, highest, err := layout.Bounds(time.UnixMilli(want.FromMs), time.UnixMilli(want.ToMs))
			if lowest != want.Lowest || highest != want.Highest || !errors.Is(err, vectors.Errors[want.Error]) {
				t.Errorf("%s: got %d, %d, %v, want %+v", v.Name, lowest, highest, err, want)
			}
		}
	}
}
