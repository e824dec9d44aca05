package publicid

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firn/firn"
)

const (
	keyBytes = 32
	maxKeys  = 16

	keyAdvice = "`firn public keygen` makes one"
)

var comment = regexp.MustCompile(`#[^\r\n]*`)

// isSeparator includes quotes and the byte-order mark, which files of variables and editors leave around a key.
func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;\"'\uFEFF", r) }

func parseKeys(text string) (keys [][]byte, _ error) {
	for digits := range strings.FieldsFuncSeq(comment.ReplaceAllString(text, ""), isSeparator) {
		key, err := hex.DecodeString(digits) // its error would quote a part of the key
		if length := utf8.RuneCountInString(digits); length != 2*keyBytes {
			return nil, fmt.Errorf("%w: public-ID key %d has %d characters, and must be %d hex digits; %s", firn.ErrInvalid, len(keys)+1, length, 2*keyBytes, keyAdvice)
		} else if err != nil {
			return nil, fmt.Errorf("%w: public-ID key %d has a character that is not a hex digit; %s", firn.ErrInvalid, len(keys)+1, keyAdvice)
		}
		if keys = append(keys, key); len(keys) > maxKeys {
			break // enough for checkKeys to refuse
		}
	}
	return keys, nil
}

func checkKeys(keys [][]byte) error {
	switch {
	case len(keys) == 0:
		return fmt.Errorf("%w: no public-ID key was given; %s", firn.ErrInvalid, keyAdvice)
	case len(keys) > maxKeys:
		return fmt.Errorf("%w: there may be at most %d public-ID keys", firn.ErrInvalid, maxKeys)
	}
	for i, key := range keys {
		if len(key) != keyBytes {
			return fmt.Errorf("%w: public-ID key %d has %d bytes, and must have %d; give hex digits to publicid.New", firn.ErrInvalid, i+1, len(key), keyBytes)
		}
	}
	return nil
}
