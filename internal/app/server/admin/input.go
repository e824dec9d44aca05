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
	"github.com/firn/firn/internal/app/inspect/timetext"
)

// readBody refuses unknown fields and nulls: a "start" that is misspelt, or JavaScript's NaN, must not begin a key at 1.
func readBody(ctx *fasthttp.RequestCtx, into any, example string) error {
	body := bytes.TrimPrefix(ctx.PostBody(), []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.EOF):
		err = errors.New("the body is empty")
	case errors.As(err, &wrongType):
		field := wrongType.Field[strings.LastIndex(wrongType.Field, ".")+1:] // without the structs that it is in
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(field), "the body"), wrongType.Value)
	case err == nil && decoder.More():
		err = errors.New("the body holds more than one value")
	case err == nil:
		err = refuseNulls(body)
	}
	if err != nil {
		return fmt.Errorf("%w: %w: send JSON such as %s", firn.ErrInvalid, err, example)
	}
	return nil
}

func refuseNulls(body []byte) error {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(body, &fields)
	for name, value := range fields {
		if string(value) == "null" {
			return fmt.Errorf("%s cannot be null", name)
		}
	}
	return err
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

func querySwitch(query *fasthttp.Args, name string) (bool, error) {
	if !query.Has(name) {
		return false, nil
	}
	on, err := strconv.ParseBool(string(query.Peek(name)))
	if err != nil {
		return false, fmt.Errorf("%w: %s must be true or false, not %.40q", firn.ErrInvalid, name, query.Peek(name))
	}
	return on, nil
}

func queryMoment(query *fasthttp.Args, name string, zone *time.Location) (timetext.Moment, error) {
	text := string(query.Peek(name))
	moment, err := timetext.ParseMoment(text, zone)
	if err != nil {
		return moment, fmt.Errorf("%w: %s must be a date such as 2024-01-31 or a time such as 2024-01-31T09:30:00Z, with any + written as %%2B, not %.40q",
			firn.ErrInvalid, name, text)
	}
	return moment, nil
}
