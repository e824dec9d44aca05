package client

import (
	"errors"
	"strings"
	"testing"

	"github.com/firn/firn"
)

func TestParseAddress(t *testing.T) {
	for typed, want := range map[string]string{
		"ids-1:9000": "ids-1:9000", " ids-1\r\n": "ids-1:7442", ":9000": "localhost:9000",
		"::1": "[::1]:7442", "[::1]": "[::1]:7442", "[::1]:9000": "[::1]:9000",
	} {
		if got, err := parseAddress(typed); got != want {
			t.Errorf("%q: got %q, %v; want %q", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", " ", "a:", "a:0", "a:65536", "a:http", "a:1,b:2", "a,b", "a b", "http://a:6707", "me:s3cret@a:1"} {
		if got, err := parseAddress(typed); !errors.Is(err, firn.ErrInvalid) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}
