package idscan

import (
	"bytes"
	"slices"
)

// A separator divides a row into cells. The empty one leaves it whole.
type separator string

// separators are in order of preference: a comma is the likeliest to be mere text.
var separators = []separator{"", "\t", "|", "│", ";", ","}

func hasSeparator(text []byte) bool {
	return slices.ContainsFunc(separators[1:], func(sep separator) bool {
		return bytes.Contains(bytes.TrimSpace(text), []byte(sep))
	})
}

func endsInSeparator(text []byte) bool {
	text = bytes.TrimSpace(text)
	return slices.ContainsFunc(separators[1:], func(sep separator) bool { return bytes.HasSuffix(text, []byte(sep)) })
}

func (sep separator) isBar() bool { return sep == "|" || sep == "│" }

// split appends the trimmed cells of text to cells. open reports that text ends
// inside quotes, in which case that last quote is taken for an ordinary character.
// Whatever follows maxColumns cells is one more.
//
// encoding/csv will not do: mysql and psql print quotes unescaped, which it
// either refuses or, with LazyQuotes, lets swallow the rows that follow.
func (sep separator) split(cells [][]byte, text []byte) (_ [][]byte, open bool) {
	for sep != "" && len(cells) < maxColumns {
		from := 0
		if rest := bytes.TrimLeft(text, " "); !open && len(rest) > 0 && rest[0] == '"' && !sep.isBar() {
			end := closingQuote(rest[1:])
			if open = end < 0; !open {
				from = len(text) - len(rest) + 1 + end
			}
		}
		i := bytes.Index(text[from:], []byte(sep))
		if i < 0 {
			break
		}
		cells = append(cells, trimCell(text[:from+i]))
		text = text[from+i+len(sep):]
	}
	return append(cells, trimCell(text)), open
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text []byte) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// usedCells returns the number of cells up to the last one that is not empty.
func usedCells(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
