package admin

import (
	"encoding/json"
	"fmt"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyjson"
)

// The routes here take the key in the body, since browsers cannot put one such as ".." in a path.

const (
	// Above nearlyRounded a key may well pass 2^53 in its life. The page's keyadvance.js has the same number.
	nearlyRounded = 1<<53 - 1_000_000_000_000

	roundingWarning = "JavaScript rounds numbers above 2^53, so ioredis and node-redis would give one value for several IDs of this key; " +
		"have them return strings, or take the IDs over HTTP"
)

// noteChange logs a write to the keys, and has the next listing show it.
func (a *admin) noteChange(ctx *fasthttp.RequestCtx, message string, attrs ...any) {
	a.Listings.Keys.Outdate()
	if caller := callerOf(ctx); caller != nil {
		attrs = append(attrs, "token", caller.Name())
	}
	a.Logger.Info(message, append(attrs, "client", ctx.RemoteIP().String())...)
}

type advancedKey struct {
	Key     string        `json:"key"`
	Mark    keyjson.Whole `json:"mark"`
	Warning string        `json:"warning,omitempty"`
}

func (a *admin) advanceKey(ctx *fasthttp.RequestCtx) (any, error) {
	var body struct {
		Key string
		To  keyjson.Whole
	}
	if err := readBody(ctx, &body, `{"key": "order", "to": "5000000"}`); err != nil {
		return nil, err
	}
	if err := a.Service.AdvanceKey(body.Key, int64(body.To)); err != nil {
		return nil, err
	}
	a.noteChange(ctx, "advanced a key", "key", body.Key, "to", int64(body.To))
	advanced := advancedKey{Key: body.Key, Mark: body.To}
	if body.To > nearlyRounded {
		advanced.Warning = roundingWarning
	}
	return advanced, nil
}

func (a *admin) setKey(ctx *fasthttp.RequestCtx) (any, error) {
	const changeable = "only step, max and format can change"
	var change keyjson.Change
	if err := readBody(ctx, &change, `{"key": "order", "step": 5000}; `+changeable); err != nil {
		return nil, err
	}
	if change == (keyjson.Change{Key: change.Key}) {
		return nil, fmt.Errorf("%w: the body names no setting; %s", firn.ErrInvalid, changeable)
	}
	if err := a.Service.ChangeKey(change.Key, change.Apply); err != nil {
		return nil, err
	}
	a.noteChange(ctx, "changed a key", "key", change.Key, "change", asJSON(change))
	return a.describeKey(change.Key)
}

func (a *admin) retireKey(ctx *fasthttp.RequestCtx) (any, error) {
	return a.applyToKey(ctx, a.Service.RetireKey, "retired a key")
}

func (a *admin) reviveKey(ctx *fasthttp.RequestCtx) (any, error) {
	return a.applyToKey(ctx, a.Service.ReviveKey, "revived a key")
}

func (a *admin) applyToKey(ctx *fasthttp.RequestCtx, apply func(key string) error, message string) (any, error) {
	var body struct{ Key string }
	if err := readBody(ctx, &body, `{"key": "order"}`); err != nil {
		return nil, err
	}
	if err := apply(body.Key); err != nil {
		return nil, err
	}
	a.noteChange(ctx, message, "key", body.Key)
	return a.describeKey(body.Key)
}

// asJSON gives settings to the log as the caller wrote them, without those that are not set.
func asJSON(settings any) string {
	text, _ := json.Marshal(settings) // they are numbers and strings
	return string(text)
}
