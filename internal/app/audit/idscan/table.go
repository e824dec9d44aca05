package idscan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

func (s *scanner) scanTable(t table) error {
	var cells [][]byte
	// Under the header of a single column a blank line is a NULL, unless it trails the table.
	var blanks int64
	inBody := t.header != nil && t.separator == ""
	for {
		l, ok := s.lines.next()
		if !ok {
			return nil
		}
		if isBlank(l.text) {
			if inBody {
				blanks++
			}
			continue
		}
		var open bool
		cells, open = t.separator.split(cells[:0], l.text)
		// mysql separates with tabs and never quotes, so there a full row is complete.
		if open && (t.separator != "\t" || len(cells) < t.width) {
			var err error
			if l, cells, err = s.finishRow(t, l); err != nil {
				return err
			}
		}
		s.summary.Empty += blanks
		blanks = 0

		if footer, err := s.scanRow(t, l, cells); err != nil {
			return err
		} else if footer {
			inBody = false
		}
	}
}

// scanRow takes the ID from a row. It reports whether the line was the table's footer instead.
func (s *scanner) scanRow(t table, l line, cells [][]byte) (footer bool, err error) {
	fits := t.fits(cells)
	if fits {
		if id, ok := s.plainID(cells[t.column]); ok {
			return false, s.deliver(idtext.Reading{ID: id}, l.number)
		}
	}
	switch {
	case isDecoration(l.text):
		return !ruleLine.Match(l.text), nil
	case t.isHeader(cells): // exports joined with cat
		return false, nil
	case isComment(l.text) && (!fits || !s.kindOf(cells[t.column]).isID()):
		return false, s.skipTitles([]line{l})
	case !fits:
		return false, t.errCellCount(l, len(cells))
	}
	return false, s.take(cells[t.column], l.number)
}

func (t table) isHeader(cells [][]byte) bool {
	if t.header == nil {
		return len(cells) == 1 && isPlainIDName(string(cells[0]))
	}
	return slices.EqualFunc(cells, t.header, bytes.EqualFold)
}

// fits reports whether the ID is sure to be in its usual cell. A separator in a
// value shifts the cells after it, and database clients do not escape their bars.
func (t table) fits(cells [][]byte) bool {
	if t.column >= len(cells) {
		return false
	}
	if t.separator.isBar() {
		return len(cells) == t.width || t.column == t.first
	}
	return usedCells(cells) <= t.width
}

// finishRow reads the rest of a row that has a line break inside quotes.
func (s *scanner) finishRow(t table, first line) (line, [][]byte, error) {
	row := first.clone()
	for len(row.text) <= maxLineBytes {
		l, ok := s.lines.next()
		if !ok {
			break
		}
		row.text = append(append(row.text, '\n'), l.text...)
		end := closingQuote(l.text)
		if end < 0 {
			continue
		}
		after := bytes.TrimLeft(l.text[end+1:], " ")
		if len(after) > 0 && !bytes.HasPrefix(after, []byte(t.separator)) {
			break // that quote opens a cell of a later row
		}
		if _, open := t.separator.split(nil, after); !open {
			cells, _ := t.separator.split(nil, row.text)
			return row, cells, nil
		}
	}
	return row, nil, fmt.Errorf("line %d: a quote is never closed; close it, or export the ID column alone", row.number)
}
