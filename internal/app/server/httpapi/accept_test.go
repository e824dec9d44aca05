package httpapi

import (
	"bytes"
	"testing"
)

func acceptHeaders(lines string) [][]byte { return bytes.Split([]byte(lines), []byte("\n")) }

func TestPrefersJSON(t *testing.T) {
	for want, headers := range map[bool][]string{
		true: {
			"application/json", "APPLICATION/JSON", "application/json;charset=UTF-8", "application/*", "application/vnd.shop+json",
			"application/json, application/*+json", "application/json, text/plain, */*", "*/*, application/json",
			"text/plain;q=0.5, application/json", "application/xml, text/xml, application/json", "application/cbor\napplication/json",
			"application/json, text/javascript, */*; q=0.01",
		},
		false: {
			"", "*/*", "nonsense", "image/png", "text/plain, application/json, application/*+json, */*", "text/*, application/json",
			"application/json;q=0.5, text/plain", "application/json;charset=UTF-8; q=.5 , */*", "application/json;q=0", "application/json;q=x",
			"text/html,application/json,application/xml;q=0.9,*/*;q=0.8", "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2",
		},
	} {
		for _, header := range headers {
			if prefersJSON(acceptHeaders(header)) != want {
				t.Errorf("%q: want %v", header, want)
			}
		}
	}
}

func FuzzAccept(f *testing.F) {
	f.Add("text/plain;q=0.5, application/json\n*/*")
	f.Fuzz(func(t *testing.T, header string) {
		got := prefersJSON(acceptHeaders(header))
		if lower := bytes.ToLower([]byte(header)); got && !bytes.Contains(lower, []byte("json")) && !bytes.Contains(lower, []byte("application/*")) {
			t.Errorf("%q does not ask for JSON", header)
		}
		if prefersJSON(acceptHeaders("image/png,"+header+",application/json;q=0")) != got {
			t.Errorf("%q: types that cannot be chosen changed the choice", header)
		}
	})
}
