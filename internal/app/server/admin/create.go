package admin

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
)

const familyWarning = "this family has no mirror: if the store loses one of its keys, that key starts again, and may repeat IDs with no alarm"

// A newKey is a key that has just been created, or would be.
type newKey struct {
	keyjson.Key
	Mark    keyjson.Whole `json:"mark"` // as it was written, though a caller may have moved it since
	Warning string        `json:"warning,omitempty"`
}

func (a *admin) createKey(ctx *fasthttp.RequestCtx) (any, error) {
	name, spec, err := readDefinition(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.Service.DefineKey(name, spec); err != nil {
		return nil, err
	}
	key, err := a.describeKey(name)
	if err != nil {
		// The key exists, so the caller must not be told to try again.
		key, _ = keyjson.Preview(name, spec, time.Now())
		key.Key = name
	}
	created := a.describeNew(key, spec)
	a.noteChange(ctx, "created a key", "key", name, "start", int64(created.Mark), "step", key.Step, "settings", asJSON(key.Settings))
	ctx.SetStatusCode(fasthttp.StatusCreated)
	return created, nil
}

func (a *admin) previewKey(ctx *fasthttp.RequestCtx) (any, error) {
	name, spec, err := readDefinition(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.Service.CheckNewKey(name, spec); err != nil {
		return nil, err
	}
	key, err := keyjson.Preview(name, spec, time.Now())
	return a.describeNew(key, spec), err
}

func (a *admin) describeNew(key keyjson.Key, spec segment.Spec) newKey {
	var warnings []string
	if max(key.Mark, key.Next) > nearlyRounded {
		warnings = append(warnings, roundingWarning)
	}
	if spec.Family && !a.Service.KeysAreMirrored() {
		warnings = append(warnings, familyWarning)
	}
	return newKey{key, keyjson.Whole(cmp.Or(spec.Start, 1)), strings.Join(warnings, ". Also, ")}
}

func readDefinition(ctx *fasthttp.RequestCtx) (name string, spec segment.Spec, err error) {
	// In a Definition 0 means none, but a caller who sends it must not get a key without a bound.
	var body struct {
		keyjson.Definition
		Max    *keyjson.Whole `json:"max"`
		Digits *int           `json:"digits"`
	}
	if err := readBody(ctx, &body, `{"key": "order", "start": "1", "step": 1000}`); err != nil {
		return "", spec, err
	}
	if body.Max != nil && *body.Max == 0 || body.Digits != nil && *body.Digits == 0 {
		return "", spec, fmt.Errorf("%w: max and digits must be 1 or more, or else be left out", firn.ErrInvalid)
	}
	if body.Max != nil {
		body.Definition.Max = *body.Max
	}
	if body.Digits != nil {
		body.Definition.Digits = *body.Digits
	}
	spec, err = body.Spec()
	return body.Key, spec, err
}
