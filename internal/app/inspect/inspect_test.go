package inspect

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/firn/firn/snowflake"
)

func TestInspectionJSON(t *testing.T) {
	for _, test := range []struct {
		layout string
		id     uint64
		want   string
	}{
		{"default", 529448671641604103,
			`{"id":"529448671641604103","time":"2024-01-01T00:00:00.000Z","unix_ms":1704067200000,"fields":{"region":0,"worker":1,"sequence":7}}`},
		{"default", 3 << 17,
			`{"id":"393216","time":"2020-01-01T00:00:00.000Z","unix_ms":1577836800000,"worker_number":96,"fields":{"region":3,"worker":0,"sequence":0}}`},
		{"discord", 5 << 12,
			`{"id":"20480","time":"2015-01-01T00:00:00.000Z","unix_ms":1420070400000,"worker_number":5,"fields":{"worker":0,"process":5,"sequence":0}}`},
		{"millis", 5<<22 | 3<<10 | 9,
			`{"id":"20974601","time":"2019-06-08T13:20:00.005Z","unix_ms":1560000000005,"fields":{"sequence":3,"machine":9}}`},
		{"mastodon", math.MaxUint64,
			`{"id":"18446744073709551615","time":"10889-08-02T05:31:50.655Z","unix_ms":281474976710655,"fields":{"sequence":65535}}`},
	} {
		layout, err := snowflake.ParseLayout(test.layout)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(Decode(layout, test.id)); string(got) != test.want {
			t.Errorf("got %s, %v\nwant %s", got, err, test.want)
		}
	}
}
