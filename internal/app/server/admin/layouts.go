package admin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/inspect/timetext"
	"github.com/firn/firn/snowflake"
)

type layout struct {
	Name    string  `json:"name"`
	Fields  []field `json:"fields"`
	EpochMs int64   `json:"epoch_unix_ms"`
	EndMs   int64   `json:"end_unix_ms"` // a number, since some layouts end after the year 9999
	TickMs  int64   `json:"tick_ms"`
}

type field struct {
	Name string `json:"name"`
	Bits int    `json:"bits"`
}

func describeLayout(l snowflake.Layout) layout {
	described := layout{Name: l.String(), EpochMs: l.Epoch().UnixMilli(), EndMs: l.End().UnixMilli(), TickMs: l.Tick().Milliseconds()}
	for _, f := range l.Fields() {
		described.Fields = append(described.Fields, field(f))
	}
	return described
}

// chosenLayout is the one that the query names, or else the server's.
func (a *admin) chosenLayout(query *fasthttp.Args) (snowflake.Layout, error) {
	if name := query.Peek("layout"); len(name) > 0 {
		return snowflake.ParseLayout(string(name))
	}
	return a.Service.Layout(), nil
}

func (a *admin) listLayouts(ctx *fasthttp.RequestCtx) (any, error) {
	chosen, err := a.chosenLayout(ctx.QueryArgs())
	if err != nil {
		return nil, err
	}
	reply := struct {
		Layout  layout   `json:"layout"`
		Presets []string `json:"presets"`
	}{Layout: describeLayout(chosen), Presets: snowflake.PresetNames()}
	return reply, nil
}

func (a *admin) idRange(ctx *fasthttp.RequestCtx) (any, error) {
	query := ctx.QueryArgs()
	chosen, err := a.chosenLayout(query)
	if err != nil {
		return nil, err
	}
	zone, err := timetext.LoadZone(strings.TrimSpace(string(query.Peek("zone")))) // none is UTC
	if err != nil {
		return nil, fmt.Errorf("%w: zone %w", firn.ErrInvalid, err)
	}
	from, err := queryMoment(query, "from", zone)
	if err != nil {
		return nil, err
	}
	to, err := queryMoment(query, "to", zone)
	if err != nil {
		return nil, err
	}
	lo, hi, err := chosen.Bounds(from.First, to.Last)
	if errors.Is(err, firn.ErrExhausted) {
		// The span is at fault, and no retry will help.
		err = fmt.Errorf("%w: the span starts after the layout's end, %s", firn.ErrInvalid, formatTime(chosen.End()))
	}
	reply := struct {
		Lo   firn.ID `json:"lo"`
		Hi   firn.ID `json:"hi"`
		From string  `json:"from,omitempty"`
		To   string  `json:"to,omitempty"`
	}{Lo: lo, Hi: hi}
	if query.Has("zone") {
		reply.From, reply.To = from.First.Format(inspect.TimeFormat), to.Last.Format(inspect.TimeFormat)
	}
	return reply, err
}
