package idscan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

// A table is the shape of the input. A plain list is a table of one column.
type table struct {
	separator separator
	header    [][]byte // nil if there is none
	width     int      // cells in a row
	column    int      // index of the cell with the ID
	first     int      // index of the first column: 1 where a border precedes it
}

// findTable works out the shape from the sample, and unreads the sample's rows.
func (s *scanner) findTable(sample []line) (table, error) {
	t := table{separator: s.findSeparator(sample)}
	rows := make([][][]byte, len(sample)) // nil for a line that is no row
	for i, l := range sample {
		if !isBlank(l.text) && !isDecoration(l.text) {
			if rows[i], _ = t.separator.split(nil, l.text); len(rows[i]) > maxColumns {
				return t, fmt.Errorf("line %d: %w", l.number, errTooWide)
			}
		}
	}
	header, start := s.findHeader(rows)
	if header < 0 && start == len(rows) {
		return table{width: 1}, s.noRows(sample)
	}
	if header >= 0 {
		t.header = rows[header]
		t.width = len(t.header)
	} else {
		t.width = len(rows[start])
	}
	if err := s.skipTitles(sample[:start]); err != nil {
		return t, err
	}
	s.lines.unread(sample[start:])

	columns := s.columns(t, rows[start:])
	if t.separator.isBar() && len(columns) > 2 && columns[0] == (column{}) && columns[len(columns)-1] == (column{}) {
		t.first, columns = 1, columns[1:len(columns)-1]
	}
	picked, err := s.pickColumn(columns)
	if err != nil {
		return t, err
	}
	t.column = t.first + picked
	if header >= 0 && start < len(sample) && ruleLine.Match(sample[start].text) {
		return t, nil // only a header is underlined
	}
	return t, s.checkHead(t, sample[:start], rows[:start], columns[picked])
}

// noRows is the verdict on a sample with neither a header nor a number.
func (s *scanner) noRows(sample []line) error {
	if err := s.skipTitles(sample); err != nil {
		return err
	}
	for _, l := range sample {
		if !isBlank(l.text) && !isDecoration(l.text) && !isComment(l.text) {
			return s.refuseLine(l)
		}
	}
	return nil
}

// refuseLine gives the reason why a line holds no ID.
func (s *scanner) refuseLine(l line) error {
	for _, sep := range separators {
		if cells, _ := sep.split(nil, l.text); len(cells) > maxColumns {
			return fmt.Errorf("line %d: %w", l.number, errTooWide)
		}
	}
	cause := s.whyNoID(trimCell(l.text))
	return fmt.Errorf("line %d: %w", l.number, cmp.Or(cause, errors.New("no ID was found from here on; pick the column with --column")))
}

func (s *scanner) columns(t table, rows [][][]byte) []column {
	columns := make([]column, t.width)
	for i, name := range t.header {
		columns[i].name = string(name)
	}
	for _, row := range rows {
		if len(row) < usedCells(t.header) || usedCells(row) > t.width || t.separator.isBar() && len(row) != t.width {
			continue // a comment, part of a row, or a row whose cells have shifted
		}
		for i, cell := range row[:min(len(row), t.width)] {
			columns[i].observe(s.kindOf(cell))
		}
	}
	return columns
}

// findSeparator returns the separator that sets an ID, or the ID column's name, apart on the most lines.
func (s *scanner) findSeparator(sample []line) separator {
	var best separator
	var cells [][]byte
	bestScore := 0
	telling := func(cell []byte) bool { return s.isWantedName(cell) || isIDName(cell) || s.kindOf(cell).isID() }
	for _, sep := range separators {
		score := 0
		for _, l := range sample {
			switch cells, _ = sep.split(cells[:0], l.text); {
			case sep == "" && endsInSeparator(l.text): // its last cell is empty
			case (sep == "" || len(cells) > 1) && slices.ContainsFunc(cells, telling):
				score++
			case sep == "" && bytes.Count(l.text, []byte(",")) >= groupedCommas:
				score-- // a header, which makes columns of what could be one ID's groups of digits
			}
		}
		if score > bestScore {
			best, bestScore = sep, score
		}
	}
	return best
}

// groupedCommas is the fewest commas in an ID that is written as 1,234,567,890,123.
const groupedCommas = 4

func (s *scanner) isWantedName(cell []byte) bool {
	if s.Column == "" {
		return isPlainIDName(string(cell))
	}
	return strings.EqualFold(string(cell), s.Column)
}

// findHeader returns the index of the header, or -1, and of the first line of data.
func (s *scanner) findHeader(rows [][][]byte) (header, start int) {
	isValue := func(cell []byte) bool { return isNumeric(cell) || s.kindOf(cell).isID() }
	hasValue := func(row [][]byte) bool { return slices.ContainsFunc(row, isValue) }

	// A line that names the ID column is the header, unless that column has begun above it.
	for i, row := range rows {
		at := slices.IndexFunc(row, s.isWantedName)
		if at < 0 || slices.ContainsFunc(row, isNumeric) {
			continue
		}
		if !slices.ContainsFunc(rows[:i], func(above [][]byte) bool { return at < len(above) && isValue(above[at]) }) {
			return i, i + 1
		}
		break
	}

	// Otherwise it is the fullest line above the first number that is as wide as the data.
	if start = slices.IndexFunc(rows, hasValue); start < 0 {
		start = slices.IndexFunc(rows, func(row [][]byte) bool { return len(row) == 1 && len(row[0]) > 0 && isNull(row[0]) })
	}
	if start < 0 {
		// Without data, only a name such as order_id tells a header from a mistake.
		if header = slices.IndexFunc(rows, func(row [][]byte) bool { return slices.ContainsFunc(row, isIDName) }); header >= 0 {
			return header, header + 1
		}
		return -1, len(rows)
	}
	header, most := -1, 1
	for i, row := range rows[:start] {
		if n := countValues(row); n >= most && len(row) >= usedCells(rows[start]) && usedCells(row) <= len(rows[start]) {
			header, most = i, n
		}
	}
	if header >= 0 {
		return header, header + 1
	}
	for i, row := range rows[:start] {
		if len(row) == len(rows[start]) && countValues(row) == 0 {
			return -1, i // the data begins with NULL
		}
	}
	return -1, start
}

func countValues(row [][]byte) int {
	n := 0
	for _, cell := range row {
		if !isNull(cell) {
			n++
		}
	}
	return n
}

func (t table) errCellCount(l line, cells int) error {
	return fmt.Errorf("line %d: %s has the wrong number of columns (%d, not %d); quote cells that hold %q, or export the ID column alone",
		l.number, idtext.Quote(string(l.text)), cells-2*t.first, t.width-2*t.first, string(t.separator))
}
