package admin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
)

// A whole is a number, or its digits in a string for callers whose numbers end at 2^53.
type whole int64

func (w *whole) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseInt(string(bytes.Trim(text, `"`)), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a whole number below 2^63", text)
	}
	*w = whole(n)
	return nil
}

// readBody refuses unknown fields: a misspelt "start" must not begin a key at 1.
func readBody(ctx *fasthttp.RequestCtx, into any, example string) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(ctx.PostBody(), []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.EOF):
		err = errors.New("the body is empty")
	case errors.As(err, &wrongType):
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrongType.Field), "the body"), wrongType.Value)
	case err == nil && decoder.More():
		err = errors.New("the body holds more than one value")
	}
	if err != nil {
		return fmt.Errorf("%w: %w: send JSON such as %s", firn.ErrInvalid, err, example)
	}
	return nil
}

func queryNumber(query *fasthttp.Args, name string, fallback, lowest, highest int) (int, error) {
	if !query.Has(name) {
		return fallback, nil
	}
	text := string(query.Peek(name))
	n, err := strconv.Atoi(text)
	if err != nil || n < lowest || n > highest {
		return 0, fmt.Errorf("%w: %s must be a whole number from %d to %d, not %.40q", firn.ErrInvalid, name, lowest, highest, text)
	}
	return n, nil
}

func queryTime(query *fasthttp.Args, name string) (time.Time, error) {
	text := string(query.Peek(name))
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, fmt.Errorf("%w: %s must be a time such as 2024-01-31T09:30:00Z, with any + written as %%2B, not %.40q", firn.ErrInvalid, name, text)
	}
	return t, nil
}
