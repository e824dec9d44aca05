package admin

import (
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
}

type keyRow struct {
	Key         string  `json:"key"`
	Mark        int64   `json:"mark,string"`
	Step        int64   `json:"step"`
	Halted      bool    `json:"halted"`
	HighestMark int64   `json:"highest_mark,string,omitempty"`
	Local       *keyUse `json:"local,omitempty"`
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

func (a *admin) listKeys(ctx *fasthttp.RequestCtx) (any, error) {
	query := ctx.QueryArgs()
	offset, err := queryNumber(query, "offset", 0, 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	limit, err := queryNumber(query, "limit", defaultPageSize, 1, maxPageSize)
	if err != nil {
		return nil, err
	}
	keys, age, err := recent(a.Listings.Keys)
	if err != nil {
		return nil, err
	}
	page := pageOfKeys(keys, string(query.Peek("search")), offset, limit)
	page.freshness = age
	addUse(page.Keys, a.Service.KeyStats())
	return page, nil
}

// pageOfKeys puts halted keys first, so that none hides on a later page.
func pageOfKeys(keys []segment.KeyInfo, search string, offset, limit int) keyPage {
	page := keyPage{Total: len(keys), Keys: []keyRow{}}
	search = strings.ToLower(strings.TrimSpace(search))
	for _, halted := range []bool{true, false} {
		for _, key := range keys {
			if key.Halted != halted {
				continue
			}
			if halted {
				page.Halted++
			}
			if search != "" && !strings.Contains(strings.ToLower(key.Name), search) {
				continue
			}
			if page.Matches++; page.Matches > offset && len(page.Keys) < limit {
				page.Keys = append(page.Keys, keyRow{Key: key.Name, Mark: key.Mark, Step: key.Step, Halted: key.Halted, HighestMark: key.HighestMark})
			}
		}
	}
	return page
}

func addUse(rows []keyRow, sorted []segment.Stats) {
	for i := range rows {
		at, used := slices.BinarySearchFunc(sorted, rows[i].Key, func(s segment.Stats, key string) int { return strings.Compare(s.Name, key) })
		if used {
			s := sorted[at]
			rows[i].Local = &keyUse{s.Rate, s.Step, s.CurrentSize, s.CurrentUsed, s.Prefetched, s.Starved}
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
	page := keyjson.Page{Keys: make([]keyjson.Key, len(keys)), Next: next}
	for i, key := range keys {
		page.Keys[i] = keyjson.Describe(key)
	}
	return page, err
}
