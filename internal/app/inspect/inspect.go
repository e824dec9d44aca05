// Package inspect takes IDs apart for people, the same way in every command and protocol.
package inspect

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn/snowflake"
)

// TimeFormat is RFC 3339 with milliseconds, as Firn shows the time of an ID.
const TimeFormat = "2006-01-02T15:04:05.000Z07:00"

// maxExactInJavaScript is the largest whole number that JSON.parse keeps.
const maxExactInJavaScript = 1<<53 - 1

// A Decoded is an ID taken apart.
type Decoded struct {
	ID     uint64
	Time   time.Time    // in UTC
	Fields []FieldValue // the fields below the time, high to low

	// WorkerNumber is the number under which the worker is listed. It is nil if a field already shows it.
	WorkerNumber *int64

	LinkLayout string // the preset that was used because the ID came in a link
	Note       string // what to check about how the ID's text was read
}

// A FieldValue is one field of a decoded ID.
type FieldValue struct {
	Name  string
	Value uint64
}

// Decode takes an ID apart.
func Decode(layout snowflake.Layout, id uint64) Decoded {
	parts := layout.Decode(id)
	in := Decoded{ID: id, Time: parts.Time.UTC()}
	values := layout.Values(id)
	for i, field := range layout.Fields()[1:] {
		in.Fields = append(in.Fields, FieldValue{field.Name, values[i+1]})
	}
	if isSplit := len(in.Fields) > 2; isSplit && !slices.Contains(in.Fields, FieldValue{"worker", uint64(parts.Worker)}) {
		in.WorkerNumber = &parts.Worker
	}
	return in
}

// MarshalJSON keeps the fields in the layout's order.
func (in Decoded) MarshalJSON() ([]byte, error) {
	out := fmt.Appendf(nil, `{"id":"%d","time":"%s","unix_ms":%d,`, in.ID, in.Time.Format(TimeFormat), in.Time.UnixMilli())
	if in.WorkerNumber != nil {
		out = append(appendNumber(append(out, `"worker_number":`...), uint64(*in.WorkerNumber)), ',')
	}
	out = append(out, `"fields":{`...)
	for i, field := range in.Fields {
		name, err := json.Marshal(field.Name)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = appendNumber(fmt.Appendf(out, "%s:", name), field.Value)
	}
	out = append(out, '}')
	for _, member := range [][2]string{{"layout", in.LinkLayout}, {"note", in.Note}} {
		if member[1] == "" {
			continue
		}
		text, err := json.Marshal(member[1])
		if err != nil {
			return nil, err
		}
		out = fmt.Appendf(out, `,%q:%s`, member[0], text)
	}
	return append(out, '}'), nil
}

// appendNumber writes a string where JavaScript would round a number.
func appendNumber(out []byte, n uint64) []byte {
	if n > maxExactInJavaScript {
		return fmt.Appendf(out, `"%d"`, n)
	}
	return fmt.Appendf(out, "%d", n)
}
