package idscan

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/inspect/idtext"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// trimCell removes spaces, quotes, and the ="…" that keeps a spreadsheet from rounding.
func trimCell(cell []byte) []byte {
	// The first two checks only spare the usual cells the third.
	if n := len(cell); n > 1 && cell[0] == '"' && cell[n-1] == '"' {
		cell = cell[1 : n-1]
	}
	if n := len(cell); n > 0 && isDigit(cell[0]) && isDigit(cell[n-1]) {
		return cell
	}
	return bytes.TrimFunc(cell, func(r rune) bool {
		return r == '"' || r == '\'' || r == '`' || r == '=' || unicode.IsSpace(r)
	})
}

// parseDigits reads what nearly every cell is, many times faster than [idtext.Read].
func parseDigits(cell []byte) (uint64, bool) {
	if len(cell) == 0 || len(cell) > 20 || !isDigit(cell[len(cell)-1]) {
		return 0, false
	}
	if len(cell) == 20 || len(cell) == 19 && cell[0] == '9' { // it may be too large for a firn.ID
		id, err := strconv.ParseUint(string(cell), 10, 64)
		return id, err == nil
	}
	var id firn.ID
	err := id.UnmarshalText(cell)
	return uint64(id), err == nil
}

func isNull(cell []byte) bool {
	if len(cell) > len("<null>") {
		return false
	}
	switch string(bytes.ToLower(cell)) {
	case "", "null", `\n`, "(null)", "[null]", "<null>", "(nil)":
		return true
	}
	return false
}

// matches spares a pattern for IDs or names the cells that are too long to be either.
func matches(pattern *regexp.Regexp, cell []byte) bool {
	return len(cell) <= idtext.MaxBytes && pattern.Match(cell)
}

var numericCell = regexp.MustCompile(`^[-+]?\d[\d.,eE+ ]*$`)

// isNumeric reports a number of any kind, which no column has for a name.
func isNumeric(cell []byte) bool { return matches(numericCell, cell) }

// A kind is what a cell says about the column that it is in.
type kind int

const (
	null      kind = iota
	noID           // text, a date, a price
	shortID        // a counter's ID, or just as well a quantity
	longID         // as long as a snowflake ID, or what floating point has left of one
	spelledID      // a long one in a link or in another base
)

func (k kind) isID() bool { return k >= shortID }

func (s *scanner) kindOf(cell []byte) kind {
	switch {
	case isNull(cell):
		return null
	case s.notation != nil && matches(s.notation.Shape, cell):
		return longID
	case s.notation != nil, len(cell) > idtext.MaxBytes, s.Base <= 10 && len(cell) < idtext.Base32Len && !bytes.ContainsFunc(cell, unicode.IsDigit):
		return noID
	case s.isWantedName(cell), isIDName(cell): // in base 62 most words are numbers
		return noID
	case idtext.IsFloat(cell):
		return longID
	}
	r, err := idtext.Read(string(cell), s.Base)
	switch {
	case err != nil:
		return noID
	case r.ID < idtext.MinLong:
		return shortID
	case r.Form == idtext.Decimal || r.Form == idtext.Negative || s.Base > 10 && r.Form != idtext.Link:
		return longID
	}
	return spelledID
}

func longestDigitRun(text []byte) int {
	longest, run := 0, 0
	for _, r := range string(text) {
		if run++; !unicode.IsDigit(r) {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
