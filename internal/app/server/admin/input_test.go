package admin

import (
	"errors"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyjson"
)

func TestReadBody(t *testing.T) {
	const refused = -1
	for body, want := range map[string]keyjson.Whole{
		`{"to": 9007199254740993}`:       9007199254740993,
		`{"to": "9007199254740993"}`:     9007199254740993,
		"\uFEFF{\r\n \"To\": 7\r\n}\r\n": 7,
		``:                               refused,
		`to=7`:                           refused,
		`{"too": 7}`:                     refused,
		`{"to": 1e3}`:                    refused,
		`{"to": null}`:                   refused,
		`{"to": "9223372036854775808"}`:  refused,
		`{"to": 1} {"to": 2}`:            refused,
	} {
		var ctx fasthttp.RequestCtx
		ctx.Request.SetBodyString(body)
		var got struct{ To keyjson.Whole }
		if err := readBody(&ctx, &got, "{}"); errors.Is(err, firn.ErrInvalid) {
			got.To = refused
		}
		if got.To != want {
			t.Errorf("%q gave %d, want %d", body, got.To, want)
		}
	}
}
