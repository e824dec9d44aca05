package httpapi

import (
	"bytes"
	"strconv"
)

// prefersJSON chooses between JSON and text as a Spring controller that returns a
// string does: by quality, then a named type before */*, then the first. Spring's
// clients read a number only from a reply that is labelled JSON.
func prefersJSON(acceptHeaders [][]byte) bool {
	var best acceptedType
	for _, list := range acceptHeaders {
		for len(list) > 0 {
			var item []byte
			item, list, _ = bytes.Cut(list, []byte(","))
			t := parseAccepted(item)
			if t.quality > best.quality || t.quality == best.quality && t.quality > 0 && best.isAny && !t.isAny {
				best = t
			}
		}
	}
	return best.isJSON
}

type acceptedType struct {
	quality       float64 // 0 for a type that is neither JSON nor text
	isJSON, isAny bool
}

func parseAccepted(item []byte) acceptedType {
	name, parameters, _ := bytes.Cut(item, []byte(";"))
	name = bytes.TrimSpace(name)
	is := func(want string) bool { return len(name) == len(want) && bytes.EqualFold(name, []byte(want)) }
	var t acceptedType
	switch {
	case is("*/*"):
		t.isAny = true
	case is(typeJSON), is("application/*"), bytes.HasSuffix(name, []byte("+json")):
		t.isJSON = true
	case !is("text/plain") && !is("text/html") && !is("text/*"):
		return t
	}
	t.quality = 1
	if _, text, found := bytes.Cut(parameters, []byte("q=")); found {
		text, _, _ = bytes.Cut(text, []byte(";"))
		t.quality, _ = strconv.ParseFloat(string(bytes.TrimSpace(text)), 64) // 0 if malformed
	}
	return t
}
