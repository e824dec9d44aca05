package admin

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
)

type keyPage struct {
	freshness
	Total   int      `json:"total"`
	Halted  int      `json:"halted"`
	Matches int      `json:"matches"`
	Keys    []keyRow `json:"keys"`
	Retired int      `json:"retired,omitempty"`
	Fullest fullKey  `json:"fullest,omitzero"`
}

type fullKey struct {
	Key      string  `json:"key"`
	Fullness float64 `json:"fullness"`
}

type keyRow struct {
	keyjson.Key
	Local       *keyUse    `json:"local,omitempty"`
	LocalFamily *familyUse `json:"local_family,omitempty"`
}

// keyUse is this server's use of a key.
type keyUse struct {
	Rate        float64 `json:"rate"`
	Step        int64   `json:"step"`
	CurrentSize int64   `json:"current_size"`
	CurrentUsed int64   `json:"current_used"`
	Prefetched  int64   `json:"prefetched"`
	Starved     uint64  `json:"starved"`
}

// familyUse is this server's use of a family's keys.
type familyUse struct {
	Rate     float64 `json:"rate"`
	Held     int     `json:"held"`
	Halted   int     `json:"halted"`
	Starved  uint64  `json:"starved"`
	Fullest  string  `json:"fullest,omitempty"`
	Fullness float64 `json:"fullness,omitempty"`
}

// A keyQuery chooses a page of the listing.
type keyQuery struct {
	search        string // as typed
	retired       bool   // in place of the keys that issue
	offset, limit int
}

func (a *admin) listKeys(ctx *fasthttp.RequestCtx) (any, error) {
	args := ctx.QueryArgs()
	offset, offsetErr := queryNumber(args, "offset", 0, 0, math.MaxInt32)
	limit, limitErr := queryNumber(args, "limit", defaultPageSize, 1, maxPageSize)
	retired, retiredErr := querySwitch(args, "retired")
	if err := cmp.Or(offsetErr, limitErr, retiredErr); err != nil {
		return nil, err
	}
	keys, age, err := recent(a.Listings.Keys)
	if err != nil {
		return nil, err
	}
	page := pageOfKeys(keys, keyQuery{string(args.Peek("search")), retired, offset, limit})
	page.freshness = age
	page.addUse(a.Service.KeySummary())
	return page, nil
}

// pageOfKeys puts the key that was searched for first, and then halted keys, so that none hides on a later page.
func pageOfKeys(keys []segment.Description, query keyQuery) keyPage {
	page := keyPage{Keys: []keyRow{}}
	part := strings.ToLower(strings.TrimSpace(query.search))
	var exact, alike, stopped, others []*segment.Description
	for i := range keys {
		key := &keys[i]
		page.count(*key)
		switch name := strings.ToLower(key.Name); {
		case key.Retired != query.retired || !strings.Contains(name, part):
		case key.Name == query.search:
			exact = append(exact, key)
		case name == part:
			alike = append(alike, key)
		case key.Halted:
			stopped = append(stopped, key)
		default:
			others = append(others, key)
		}
	}
	matches := slices.Concat(exact, alike, stopped, others)
	page.Matches, matches = len(matches), matches[min(query.offset, len(matches)):]
	for _, key := range matches[:min(query.limit, len(matches))] {
		page.Keys = append(page.Keys, keyRow{Key: keyjson.Describe(*key)})
	}
	return page
}

func (p *keyPage) count(key segment.Description) {
	if key.Retired {
		p.Retired++
		return
	}
	if p.Total++; key.Halted {
		p.Halted++
	}
	p.noteFullness(key.Name, key.Fullness)
}

func (p *keyPage) noteFullness(key string, fullness float64) {
	if fullness > p.Fullest.Fullness {
		p.Fullest = fullKey{key, fullness}
	}
}

func (p *keyPage) addUse(summary segment.Summary) {
	families := make(map[string]*familyUse, len(summary.Families))
	for _, f := range summary.Families {
		families[f.Prefix] = &familyUse{f.Rate, f.Held, f.Halted, f.Starved, f.Fullest, f.Fullness}
		p.Halted += f.Halted
		p.noteFullness(f.Fullest, f.Fullness)
	}
	for i := range p.Keys {
		row := &p.Keys[i]
		at, used := slices.BinarySearchFunc(summary.Keys, row.Key.Key, func(s segment.Stats, key string) int { return strings.Compare(s.Name, key) })
		if row.Family {
			row.LocalFamily = families[row.Key.Key]
		} else if used {
			s := summary.Keys[at]
			row.Local = &keyUse{s.Rate, s.Step, s.CurrentSize, s.CurrentUsed, s.Prefetched, s.Starved}
		}
	}
}

func (a *admin) showKey(ctx *fasthttp.RequestCtx) (any, error) {
	return a.describeKey(string(ctx.QueryArgs().Peek("key")))
}

func (a *admin) describeKey(key string) (keyjson.Key, error) {
	described, err := a.Service.DescribeKey(key)
	return keyjson.Describe(described), err
}

// browseKeys asks the store each time, since a family can have more keys than a listing could hold.
func (a *admin) browseKeys(ctx *fasthttp.RequestCtx) (any, error) {
	query := ctx.QueryArgs()
	limit, err := queryNumber(query, "limit", maxPageSize, 1, maxPageSize)
	if err != nil {
		return nil, err
	}
	keys, next, err := a.Service.BrowseKeys(segment.Query{Prefix: string(query.Peek("prefix")), Cursor: string(query.Peek("cursor")), Limit: limit})
	return keyjson.DescribePage(keys, next), err
}
