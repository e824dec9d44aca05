package keyspec

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameBytes is the length of the longest key.
const MaxNameBytes = 255

// CheckName refuses a name that no key or family can have.
func CheckName(name string) error {
	if name == "" || len(name) > MaxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid("key %.80q must be 1 to %d bytes of UTF-8 without control characters", name, MaxNameBytes)
	}
	return nil
}
