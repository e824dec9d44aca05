package httpapi

import (
	"bytes"
	"encoding/json"

	"github.com/firn/firn"
)

// A listFormat is a way to write one or more IDs.
type listFormat struct{ contentType, open, between, end string }

var (
	jsonList  = &listFormat{typeJSON, `{"ids":["`, `","`, `"]}`}
	textLines = &listFormat{typeText, "", "\n", "\n"}
)

// negotiate picks text only for a client that does not take JSON as well: many
// libraries list both by default, and expect JSON.
func negotiate(accept []byte) *listFormat {
	if bytes.Contains(accept, []byte("text/plain")) && !bytes.Contains(accept, []byte(typeJSON)) {
		return textLines
	}
	return jsonList
}

// append takes labels only in jsonList.
func (f *listFormat) append(dst []byte, ids []firn.ID, labels []string) []byte {
	dst = append(dst, f.open...)
	for i, id := range ids {
		if i > 0 {
			dst = append(dst, f.between...)
		}
		dst, _ = id.AppendText(dst)
	}
	if labels == nil {
		return append(dst, f.end...)
	}
	encoded, _ := json.Marshal(labels) // strings cannot fail
	return append(append(append(dst, `"],"labels":`...), encoded...), '}')
}
