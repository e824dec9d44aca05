package admin

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

func TestAKeyThatGivesNoIDsHasNoRunway(t *testing.T) {
	const (
		other = `"first_dry":{"key":"other","runway_seconds":60}`
		empty = `"first_dry":{"key":"k","runway_seconds":0}`
	)
	stop := func(cause string) string { return `,"stopped":[{"key":"k","cause":"` + cause + `"}],"stopped_count":1` }
	for name, c := range map[string]struct {
		key    segment.Stats
		cutOff bool
		want   string
	}{
		"idle with IDs in an outage":   {segment.Stats{Issued: 1, Remaining: 5}, true, other},
		"idle and empty":               {segment.Stats{Issued: 1}, false, empty},
		"dry for long in an outage":    {segment.Stats{Issued: 1}, true, empty + stop("dry")},
		"its writes alone fail":        {segment.Stats{FetchErrors: 1, Err: firn.ErrUnavailable}, false, empty + stop("dry")},
		"at its max":                   {segment.Stats{Issued: 1, Fullness: 1}, false, empty + stop("exhausted")},
		"at 2^63":                      {segment.Stats{Issued: 1, Err: firn.ErrExhausted}, false, empty + stop("exhausted")},
		"its max has just been raised": {segment.Stats{Issued: 1, Fullness: 0.5, Err: firn.ErrExhausted}, false, empty},
		"all reserved, some left":      {segment.Stats{Issued: 1, Remaining: 5, Fullness: 1}, false, other},
		"halted":                       {segment.Stats{Issued: 1, Halted: true}, false, other + stop("halted")},
		"retired":                      {segment.Stats{Issued: 1, Fullness: 1, Retired: true}, true, other},
		"ordered":                      {segment.Stats{Issued: 1, Ordered: true}, false, other + `,"needs_store":true`},
		"ordered in an outage":         {segment.Stats{Issued: 1, Ordered: true}, true, other + `,"needs_store":true` + stop("dry")},
	} {
		c.key.Name = "k"
		summary := segment.Summary{Keys: []segment.Stats{{Name: "other", Remaining: 600, Rate: 10}, c.key}}
		if got, err := json.Marshal(sumKeys(summary, c.cutOff)); string(got) != `{"issued":"0",`+c.want+`}` {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestTheKeyThatWasSearchedForComesFirst(t *testing.T) {
	var keys []segment.Description
	for _, name := range []string{" order", "Order", "back-order", "halted order", "order", "refund"} {
		keys = append(keys, segment.Description{KeyInfo: segment.KeyInfo{Name: name, Halted: strings.HasPrefix(name, "halted")}})
	}
	for search, want := range map[string][]string{
		"order":  {"order", "Order", "halted order", " order", "back-order"},
		" order": {" order", "Order", "order", "halted order", "back-order"},
	} {
		var got []string
		for _, row := range pageOfKeys(keys, keyQuery{search: search, limit: 10}).Keys {
			got = append(got, row.Key.Key)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gave %q", search, got)
		}
	}
}
