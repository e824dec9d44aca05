package idscan

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"unicode"
)

// longDigits is the length from which a number looks like a snowflake ID and
// not like a count, a date or a time in milliseconds.
const longDigits = 15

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

// parseID reads digits. It allows a fraction of zeros, as in 42.0, where the
// number is too short for floating point to have changed it.
func parseID(cell []byte) (uint64, bool) {
	var id uint64
	for i, c := range cell {
		if !isDigit(c) {
			return id, c == '.' && i > 0 && i <= exactDigits && len(bytes.TrimRight(cell[i+1:], "0")) == 0
		}
		digit := uint64(c - '0')
		if i >= 19 && id > (math.MaxUint64-digit)/10 {
			return 0, false
		}
		id = id*10 + digit
	}
	return id, len(cell) > 0
}

func isID(cell []byte) bool {
	_, ok := parseID(cell)
	return ok
}

func isNull(cell []byte) bool {
	switch string(bytes.ToLower(cell)) {
	case "", "null", `\n`, "(null)", "[null]", "<null>", "(nil)":
		return true
	}
	return false
}

var (
	floatCell   = regexp.MustCompile(`^(\d([.,]\d+)?[eE]\+?\d\d?|\d{16,}[.,]0+)$`)
	numericCell = regexp.MustCompile(`^[-+]?\d[\d.,eE+ ]*$`)
)

// isOrWasID reports an ID, or what floating point has left of one.
func isOrWasID(cell []byte) bool { return isID(cell) || floatCell.Match(cell) }

// isNumeric reports a number of any kind, which no column has for a name.
func isNumeric(cell []byte) bool { return numericCell.Match(cell) }

// CheckRounded refuses what floating point has left of an ID.
func CheckRounded(cell []byte) error {
	if floatCell.Match(cell) {
		return fmt.Errorf("%.40s was rounded by a spreadsheet or another program, and its last digits are lost; %s", cell, exportAgain)
	}
	return nil
}

func notAnID(cell []byte, lineNumber int) error {
	if err := CheckRounded(cell); err != nil {
		return fmt.Errorf("line %d: %w", lineNumber, err)
	}
	return fmt.Errorf("line %d: %.60q is not an ID: want one number of digits only, up to %s; correct or delete the line",
		lineNumber, cell, strconv.FormatUint(math.MaxUint64, 10))
}

func longestDigitRun(text []byte) int {
	longest, run := 0, 0
	for _, c := range text {
		if run++; !isDigit(c) {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
