package admin

import (
	"math"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/segment"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000

	// Above nearlyRounded a key may well pass 2^53 in its life. The page's keydialog.js has the same number.
	nearlyRounded = 1<<53 - 1_000_000_000_000

	roundingWarning = "JavaScript rounds numbers above 2^53, so ioredis and node-redis would give one value for several IDs of this key; " +
		"have them return strings, or take the IDs over HTTP"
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

type changedKey struct {
	Key     string `json:"key"`
	Mark    int64  `json:"mark,string"`
	Warning string `json:"warning,omitempty"`
}

func describeChange(key string, mark whole) changedKey {
	changed := changedKey{Key: key, Mark: int64(mark)}
	if mark > nearlyRounded {
		changed.Warning = roundingWarning
	}
	return changed
}

func (a *admin) createKey(ctx *fasthttp.RequestCtx) (any, error) {
	body := struct {
		Key         string
		Start, Step whole
	}{Start: 1, Step: segment.DefaultStep}
	if err := readBody(ctx, &body, `{"key": "order", "start": "1", "step": 1000}`); err != nil {
		return nil, err
	}
	if err := a.Service.CreateKey(body.Key, int64(body.Start), int64(body.Step)); err != nil {
		return nil, err
	}
	a.Listings.Keys.Outdate()
	a.Logger.Info("created a key", "key", body.Key, "start", int64(body.Start), "step", int64(body.Step), "client", ctx.RemoteIP().String())
	ctx.SetStatusCode(fasthttp.StatusCreated)
	return describeChange(body.Key, body.Start), nil
}

// advanceKey takes the key in the body, since browsers cannot put one such as ".." in a path.
func (a *admin) advanceKey(ctx *fasthttp.RequestCtx) (any, error) {
	var body struct {
		Key string
		To  whole
	}
	if err := readBody(ctx, &body, `{"key": "order", "to": "5000000"}`); err != nil {
		return nil, err
	}
	if err := a.Service.AdvanceKey(body.Key, int64(body.To)); err != nil {
		return nil, err
	}
	a.Listings.Keys.Outdate()
	a.Logger.Info("advanced a key", "key", body.Key, "to", int64(body.To), "client", ctx.RemoteIP().String())
	return describeChange(body.Key, body.To), nil
}
