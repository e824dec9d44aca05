package idtext

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/firn/firn"
)

const (
	tooLarge  cause = "is not an ID: it is above 18446744073709551615, the most that 64 bits hold"
	rounded   cause = "was rounded by a spreadsheet or another program, and its last digits are lost; " + ExportAgain
	negative  cause = "is not an ID: it is negative, and too short to be a 64-bit ID in signed form"
	fraction  cause = "is not an ID: it may be a fraction; if the mark separates thousands, remove it"
	several   cause = "may be several numbers; give one ID at a time, or remove the marks between its digits"
	cutShort  cause = "is not a whole ID: some of its digits are cut off or hidden"
	wideID    cause = "is not an ID: it looks like a UUID, a ULID or another identifier of more than 64 bits"
	maybeHex  cause = "may be hex; if so, put 0x before it, or give --base 16"
	hexOr32   cause = "may be hex or Firn's base32; put base16: or base32: before it, or give --base"
	maybe62   cause = "may be base62, which other encodings resemble; if it is Firn's, put base62: before it, or give --base 62"
	hasLetter cause = "is not an ID: it has a letter among its digits"
)

var (
	basePrefix = regexp.MustCompile(`^(?i:0x|base(\d\d): ?)`)

	binaryOrOctal = regexp.MustCompile(`^0(?:b(?:_?[01])+|o(?:_?[0-7])+)$`)

	// A lone l is left out, since it may be a misread 1.
	typeSuffix = regexp.MustCompile(`^([-+]?[1-9][\d_']*?)(?:L|n|(?i:ul{0,2}|ll|_?[iu]64))$`)

	thousands = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+|(?:,\d\d)+,\d{3})$`)
	literal   = regexp.MustCompile(`^\d+(?:(?:_\d+)+|(?:'\d{3})+)$`)
	whole     = regexp.MustCompile(`^(\d{1,15})\.0+$`)
	float     = regexp.MustCompile(`^-?(?:\d(?:[.,]\d+)?[eE]\+?0?[1-9]\d|\d{16,}[.,]0+|\d{1,3}(?:[,. ']\d{3}){5,6}[.,]00?)$`)
)

// minGroupedDigits is the length from which "1,234,567,…" is no list of small numbers, and no IP address.
const minGroupedDigits = 13

// IsFloat reports what floating point has left of an ID, such as 1.23457E+18.
func IsFloat(text []byte) bool { return len(text) <= MaxBytes && float.Match(text) }

// readNumber reads unwrapped text.
func readNumber(text string, base Base) (Reading, cause) {
	switch base {
	case AnyBase:
		if len(text) == Base32Len && strings.EqualFold(text[:2], "0x") && isHex(text[2:]) {
			return Reading{}, hexOr32
		}
		if id, ok := unmistakableBase32(text); ok {
			return Reading{ID: id, Form: Base32}, ""
		}
		if binaryOrOctal.MatchString(text) {
			id, err := strconv.ParseUint(text, 0, 64)
			if err != nil {
				return Reading{}, tooLarge
			}
			return Reading{ID: id, Form: OtherBase}, ""
		}
		if prefix := basePrefix.FindStringSubmatch(text); prefix != nil {
			if base = 16; prefix[1] != "" && base.Set(prefix[1]) != nil {
				return Reading{}, "is not an ID: the base must be 10, 16, 32, 36 or 62"
			}
			return readNumber(text[len(prefix[0]):], base)
		}
		return readDecimal(text)
	case 10:
		return readDecimal(text)
	}
	return readInBase(text, base)
}

func readInBase(text string, base Base) (Reading, cause) {
	r := Reading{Form: OtherBase}
	var id firn.ID
	var err error
	switch base {
	case 16:
		text = strings.TrimRight(strings.TrimPrefix(strings.ToLower(text), "0x"), "uln")
		r.ID, err = strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 16, 64)
	case 32:
		id, err = firn.ParseBase32(text)
		r = Reading{ID: uint64(id), Form: Base32}
	case 62:
		id, err = firn.ParseBase62(text)
		r.ID = uint64(id)
	default:
		r.ID, err = strconv.ParseUint(text, int(base), 64)
	}
	if err != nil {
		return Reading{}, cause(fmt.Sprintf("is not an ID in base %d", base))
	}
	return r, ""
}

// unmistakableBase32 passes over base32 that is more likely decimal, mistyped
// decimal or hex. Only base32 is padded with zeros to this length.
func unmistakableBase32(text string) (uint64, bool) {
	if len(text) != Base32Len || isDigits(text) || text[0] != '0' && (isHex(text) || len(digitsOf(text)) == Base32Len-1) {
		return 0, false
	}
	id, err := firn.ParseBase32(text)
	return uint64(id), err == nil
}

// Base32Len is the length of every ID in Firn's base32.
const Base32Len = 13

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func readDecimal(text string) (Reading, cause) {
	if suffixed := typeSuffix.FindStringSubmatch(text); suffixed != nil {
		text = suffixed[1]
	}
	unsigned, isNegative := strings.CutPrefix(text, "-")
	if !isNegative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	digits, ok := ungroup(unsigned)
	if !ok {
		return Reading{}, diagnose(text)
	}
	id, err := strconv.ParseUint(digits, 10, 64)
	switch {
	case !isNegative && err == nil:
		return Reading{ID: id}, ""
	case !isNegative:
		return Reading{}, tooLarge
	case id > -math.MinInt64:
		return Reading{}, "is not an ID: it is below -9223372036854775808, the least that 64 bits hold"
	case id < MinLong:
		return Reading{}, negative
	}
	return Reading{ID: -id, Form: Negative}, ""
}

// ungroup returns the digits of a whole number, if its marks can mean nothing else.
func ungroup(text string) (digits string, ok bool) {
	switch {
	case isDigits(text):
		return text, true
	case thousands.MatchString(text): // before whole, since 1.000 may be either
		digits = digitsOf(text)
		return digits, len(digits) >= minGroupedDigits
	case literal.MatchString(text):
		return digitsOf(text), true
	case whole.MatchString(text):
		digits, _, _ = strings.Cut(text, ".")
		return digits, true
	}
	return "", false
}

// mistakes give the cause for text that is no ID. The first that matches counts.
var mistakes = []struct {
	shape *regexp.Regexp
	cause cause
}{
	{float, rounded},
	{regexp.MustCompile(`^-?\d(?:[.,]\d+)?[eE][-+]?\d{1,3}$`), "is in scientific notation, which may have lost digits; " + ExportAgain},
	{regexp.MustCompile(`^-?\d+[.,]\d{1,9}$`), fraction},
	{regexp.MustCompile(`^\d+(?:[ ,;']+\d+)+$|^\d+(?:\.\d+){2,}$`), several},
	{regexp.MustCompile(`\d(?:\.\.|…|\*\*)|(?:\.\.|…|\*\*)\d`), cutShort},
	{regexp.MustCompile(`^(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-z]{24,32})$`), wideID},
	{regexp.MustCompile(`^[1-7][[:xdigit:]]{12}$`), hexOr32},
	{regexp.MustCompile(`^[[:xdigit:]]{12,16}$`), maybeHex},
	{regexp.MustCompile(`^(?:\d{12,}[[:alpha:]]\d*|\d*[[:alpha:]]\d{12,}|\d{4,}[[:alpha:]]\d{4,})$`), hasLetter},
	{regexp.MustCompile(`^[[:alnum:]]{9,11}$`), maybe62},
	{regexp.MustCompile(`^[\w+/-]{10,}==?$`), "may be base64, whose bytes programs order in different ways; decode it first"},
	{regexp.MustCompile(`^(?:[\dA-Z]{12,13}|[\da-z]{12,13})$`), "is not an ID: Firn's base32 has 13 characters, none of them I, L, O or U; for base 36, put base36: before it"},
}

func diagnose(text string) cause {
	for _, m := range mistakes {
		if m.shape.MatchString(text) {
			return m.cause
		}
	}
	return notAnID
}
