package idscan

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

// maxSkipNotes is how many skipped lines a Summary names one by one.
const maxSkipNotes = 5

// commentedValue matches a comment that is a value and no sentence: "# 1001" or "#A-1001,20".
var commentedValue = regexp.MustCompile(`^\s*#+(\s*\d+|[\pL\d_-]*\d[\pL\d_-]*)\s*($|[,;|\t])`)

// skipTitles passes over lines of prose, unless they may hold an ID.
func (s *scanner) skipTitles(lines []line) error {
	for _, l := range lines {
		switch digits := longestDigitRun(l.text); {
		case digits >= idtext.LongDigits || matches(commentedValue, l.text) || s.hasWordInNotation(l.text):
			return fmt.Errorf("line %d: %s seems to hold an ID among other text; give one ID a line or a column of them, or delete the line", l.number, idtext.Quote(string(l.text)))
		case digits == 0 || isDecoration(l.text):
		case len(s.summary.skipped) < maxSkipNotes:
			s.summary.skipped = append(s.summary.skipped, fmt.Sprintf("line %d skipped as a title or comment: %s", l.number, idtext.Quote(string(l.text))))
		case len(s.summary.skipped) == maxSkipNotes:
			s.summary.skipped = append(s.summary.skipped, fmt.Sprintf("more titles or comments skipped, from line %d on", l.number))
		}
	}
	return nil
}

func (s *scanner) hasWordInNotation(text []byte) bool {
	return s.notation != nil && slices.ContainsFunc(bytes.Fields(text), func(word []byte) bool { return matches(s.notation.Shape, word) })
}

// generatedName matches the names that programs give to columns: col1, _c0, f0_, int8.
var generatedName = regexp.MustCompile(`(?i)^_?(c|col|column|expr|f|field|id|u?int)[_ ]?\d{1,2}_?$`)

// checkHead refuses a table whose header or titles may be rows. head is the sample
// above the first row, and rows are its cells. A header that names the ID column
// proves where the data begins.
func (s *scanner) checkHead(t table, head []line, rows [][][]byte, ids column) error {
	if name := []byte(ids.name); s.isWantedName(name) || isIDName(name) || generatedName.Match(name) {
		return nil
	}
	for i, row := range rows {
		if t.column >= len(row) || isNull(row[t.column]) || isComment(head[i].text) || bytes.HasPrefix(head[i].text, []byte("sep=")) {
			continue
		}
		cell := row[t.column]
		oneWord := !bytes.ContainsAny(cell, " \t")
		// Beside long IDs the 2026 of "Orders of 2026" is plainly none.
		mayBeID := longestDigitRun(cell) > 0 && (oneWord || !ids.long && !ids.spelled)
		// A header is one line, and a title is a phrase or stands apart.
		stacked := oneWord && i+1 < len(rows) && len(rows[i+1]) == len(row) && countValues(row) == countValues(rows[i+1])
		if stacked && !mayBeID {
			i, cell = i+1, rows[i+1][t.column] // the first word is the likelier header
		} else if !mayBeID {
			continue
		}
		if cause := s.whyNoID(cell); cause != nil {
			return fmt.Errorf("line %d: %w. It may be data, so it is not skipped: correct it, delete a title, or give the header's name with --column", head[i].number, cause)
		}
	}
	return nil
}
