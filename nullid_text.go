package firn

import (
	"encoding/xml"
	"fmt"
	"log/slog"
	"strings"
)

// In text formats a NullID is the ID's digits, or the empty string. Each reader
// also takes the two fields, ID and Valid, which stored documents may hold.
//
// One MarshalText would serve them all, but msgpack would pick it up too, and
// could no longer read what it has stored. The same goes for MarshalBinary and gob.

// nullFields is a NullID without its methods.
type nullFields NullID

func (n NullID) text() string {
	if !n.Valid {
		return ""
	}
	return n.ID.String()
}

func (n *NullID) readText(text string) error {
	return n.read(text == "", func(id *ID) error { return id.UnmarshalText([]byte(text)) })
}

// MarshalXML writes an element that holds the ID, or is empty.
func (n NullID) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	return e.EncodeElement(n.text(), start)
}

// UnmarshalXML reads what [NullID.MarshalXML] writes, or the elements ID and Valid.
func (n *NullID) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		Text string `xml:",chardata"`
		nullFields
	}
	if err := d.DecodeElement(&element, &start); err != nil {
		return err
	}
	if text := strings.TrimSpace(element.Text); text != "" {
		return n.readText(text)
	}
	*n = NullID(element.nullFields)
	return nil
}

// MarshalXMLAttr returns an attribute that holds the ID, or is empty.
func (n NullID) MarshalXMLAttr(name xml.Name) (xml.Attr, error) {
	return xml.Attr{Name: name, Value: n.text()}, nil
}

// UnmarshalXMLAttr reads what [NullID.MarshalXMLAttr] returns.
func (n *NullID) UnmarshalXMLAttr(attr xml.Attr) error { return n.readText(attr.Value) }

// MarshalYAML returns the ID as a string, or the empty string. It avoids null,
// which yaml.v3 drops when it reads a list of structs.
func (n NullID) MarshalYAML() (any, error) { return n.text(), nil }

// UnmarshalYAML reads digits, the empty string, or a mapping of id and valid.
func (n *NullID) UnmarshalYAML(unmarshal func(any) error) error {
	var value any
	if err := unmarshal(&value); err != nil {
		return err
	}
	switch value.(type) {
	case map[string]any, map[any]any:
		var mapping struct {
			Fields   nullFields  `yaml:",inline"`
			Embedded *nullFields `yaml:"nullid"` // of a struct that embeds a NullID, and so has this method
		}
		err := unmarshal(&mapping)
		if *n = NullID(mapping.Fields); mapping.Embedded != nil {
			*n = NullID(*mapping.Embedded)
		}
		return err
	}
	var text string // not from value, where 010 has become 8
	if err := unmarshal(&text); err != nil {
		return err
	}
	return n.readText(text)
}

// MarshalTOML returns the ID as a string, or the empty string, for BurntSushi/toml.
func (n NullID) MarshalTOML() ([]byte, error) { return []byte(`"` + n.text() + `"`), nil }

// UnmarshalTOML reads digits, the empty string, or a table of ID and Valid.
func (n *NullID) UnmarshalTOML(value any) error {
	table, ok := value.(map[string]any)
	if !ok {
		return n.readText(fmt.Sprint(value))
	}
	*n = NullID{}
	for name, field := range table {
		if strings.EqualFold(name, "ID") {
			if err := n.ID.UnmarshalText(fmt.Append(nil, field)); err != nil {
				return err
			}
		} else if strings.EqualFold(name, "Valid") {
			if n.Valid, ok = field.(bool); !ok {
				return fmt.Errorf("%w: the Valid of a firn.NullID is a %T, not true or false", ErrInvalid, field)
			}
		}
	}
	return nil
}

// UnmarshalParam reads the empty string or what [NullID.UnmarshalJSON] reads.
// Gin and Echo bind parameters with it, and it suits [flag.Func].
func (n *NullID) UnmarshalParam(param string) error {
	if param == "" {
		param = "null"
	}
	return n.UnmarshalJSON([]byte(param))
}

// ScanRedis reads digits or the empty string from a field of a hash, for go-redis.
func (n *NullID) ScanRedis(field string) error { return n.readText(field) }

// LogValue has slog print the ID, or nil.
func (n NullID) LogValue() slog.Value {
	if !n.Valid {
		return slog.AnyValue(nil)
	}
	return slog.AnyValue(n.ID)
}
