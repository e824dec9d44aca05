package firn_test

import (
	"encoding"
	"encoding/gob"
	"encoding/xml"
	"errors"
	"flag"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/firn/firn"
)

const largeText = "4611686018427387905"

var large = firn.NullID{ID: 1<<62 + 1, Valid: true}

type (
	wrapped  struct{ firn.NullID }
	document struct {
		ID      firn.ID
		Parents []firn.NullID
		Wrapped wrapped
	}
)

func TestDocuments(t *testing.T) {
	want := document{ID: 7, Parents: []firn.NullID{{}, large}, Wrapped: wrapped{large}}
	for name, format := range map[string]struct {
		marshal            func(any) ([]byte, error)
		unmarshal          func([]byte, any) error
		written            string
		withFields, byHand string
		invalid            string
	}{
		"XML": {
			marshal: xml.Marshal, unmarshal: xml.Unmarshal,
			written: "<document><ID>7</ID><Parents></Parents><Parents>#</Parents><Wrapped>#</Wrapped></document>",
			withFields: "<document><ID>7</ID><Parents><ID>0</ID><Valid>false</Valid></Parents>" +
				"<Parents> <ID>#</ID> <Valid>true</Valid> </Parents><Wrapped><ID>#</ID><Valid>true</Valid></Wrapped></document>",
			byHand:  "<document><ID>7</ID><Parents/><Parents>\n #\n</Parents><Wrapped>#</Wrapped></document>",
			invalid: "<document><Wrapped>-1</Wrapped></document>",
		},
		"YAML": {
			marshal: yaml.Marshal, unmarshal: yaml.Unmarshal,
			written:    "id: \"7\"\nparents:\n    - \"\"\n    - \"#\"\nwrapped: \"#\"\n",
			withFields: `{id: "7", parents: [{id: "0", valid: false}, {id: "#", valid: true}], wrapped: {nullid: {id: "#", valid: true}}}`,
			byHand:     `{id: 7, parents: ["", #], wrapped: #}`,
			invalid:    "wrapped: 1.5",
		},
	} {
		spell := strings.NewReplacer("#", largeText).Replace
		if got, err := format.marshal(want); err != nil || string(got) != spell(format.written) {
			t.Errorf("%s is written as %s, %v", name, got, err)
		}
		for _, text := range []string{format.written, format.withFields, format.byHand} {
			var got document
			if err := format.unmarshal([]byte(spell(text)), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s gives %v, %v", text, got, err)
			}
		}
		if err := format.unmarshal([]byte(format.invalid), new(document)); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%s gives %v", format.invalid, err)
		}
	}
}

func TestXMLAttributes(t *testing.T) {
	type row struct {
		Set, Null firn.NullID `xml:",attr"`
	}
	text, err := xml.Marshal(row{Set: large})
	got := row{Null: large}
	err = errors.Join(err, xml.Unmarshal(text, &got))
	if err != nil || string(text) != `<row Set="`+largeText+`" Null=""></row>` || got != (row{Set: large}) {
		t.Errorf("%s gives %v, %v", text, got, err)
	}
}

func TestTOML(t *testing.T) {
	for want, inputs := range map[firn.NullID][]any{
		large: {largeText, int64(large.ID), map[string]any{"ID": largeText, "Valid": true}, map[string]any{"id": int64(large.ID), "valid": true}},
		{}:    {"", map[string]any{"ID": "0", "Valid": false}},
	} {
		if text, err := want.MarshalTOML(); err != nil || string(text) != `"`+inputs[0].(string)+`"` {
			t.Errorf("%v is written as %s, %v", want, text, err)
		}
		for _, input := range inputs {
			got := firn.NullID{ID: 1, Valid: true}
			if err := got.UnmarshalTOML(input); err != nil || got != want {
				t.Errorf("%v gives %v, %v", input, got, err)
			}
		}
	}
	for _, input := range []any{"x", 1.5, true, map[string]any{"ID": "x"}, map[string]any{"Valid": "yes"}} {
		if err := new(firn.NullID).UnmarshalTOML(input); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%v gives %v", input, err)
		}
	}
}

func TestParametersAndHashFields(t *testing.T) {
	for _, read := range []func(*firn.NullID, string) error{(*firn.NullID).UnmarshalParam, (*firn.NullID).ScanRedis} {
		for text, want := range map[string]firn.NullID{largeText: large, "": {}, "-1": {}} {
			got := firn.NullID{ID: 1, Valid: true}
			if err := read(&got, text); got != want || errors.Is(err, firn.ErrInvalid) != (text == "-1") {
				t.Errorf("%q gives %v, %v", text, got, err)
			}
		}
	}
}

func TestFlags(t *testing.T) {
	var (
		flags  flag.FlagSet
		id     firn.ID
		parent firn.NullID
	)
	flags.TextVar(&id, "id", id, "")
	flags.Func("parent", "", parent.UnmarshalParam)
	if err := flags.Parse([]string{"-id=7", "-parent=" + largeText}); err != nil || id != 7 || parent != large {
		t.Errorf("got %d and %v, %v", id, parent, err)
	}
}

func TestSlog(t *testing.T) {
	var out strings.Builder
	for _, handler := range []slog.Handler{slog.NewTextHandler(&out, nil), slog.NewJSONHandler(&out, nil)} {
		slog.New(handler).Info("", "a", large.ID, "b", large, "c", firn.NullID{})
	}
	for _, want := range []string{"a=# b=# c=<nil>", `"a":"#","b":"#","c":null`} {
		if !strings.Contains(out.String(), strings.ReplaceAll(want, "#", largeText)) {
			t.Errorf("%s lacks %s", &out, want)
		}
	}
}

// Binary encoders choose a type's form by these methods, so one more would make stored data unreadable.
func TestBinaryFormsStay(t *testing.T) {
	for _, value := range []any{new(firn.ID), new(firn.NullID)} {
		switch value.(type) {
		case encoding.BinaryMarshaler, encoding.BinaryUnmarshaler, gob.GobEncoder, gob.GobDecoder:
			t.Errorf("%T has a binary form of its own", value)
		}
	}
	switch any(new(firn.NullID)).(type) {
	case encoding.TextMarshaler, encoding.TextUnmarshaler:
		t.Error("msgpack would take a NullID for text")
	}
}
