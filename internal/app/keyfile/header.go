package keyfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/internal/app/config"
)

const (
	keyColumn = "key"

	// headerWithin is how many filled lines are searched for the header.
	headerWithin = 10
)

var (
	keyHeadings = []string{keyColumn, "keys", "name", "names", "key name", "key_name"}

	// noteHeadings are those of columns that are passed over.
	noteHeadings = []string{"note", "notes", "comment", "comments", "remark", "remarks", "description"}
)

// A header says how to read the rows. The zero value is that of a plain list of names.
type header struct {
	line      int
	separator rune
	columns   []string // keyColumn, one of the Settings or noteHeadings, or "" for a column without a heading
}

// findHeader returns the first line near the top that has a heading for the keys.
func findHeader(text string) header {
	searched := 0
	for number, line := range filledLines(text) {
		if searched++; searched > headerWithin || checkReadable(line) != nil {
			break
		}
		var found header
		for _, separator := range separators {
			cells, _ := split(line, separator)
			if columns := columnsOf(cells); slices.Contains(columns, keyColumn) && len(columns) > len(found.columns) {
				found = header{number, separator, columns}
			}
		}
		if found.line != 0 {
			return found
		}
	}
	return header{}
}

func columnsOf(cells []string) []string {
	columns := make([]string, len(cells))
	for i, cell := range cells {
		if columns[i] = strings.TrimPrefix(strings.ToLower(cell), "--"); slices.Contains(keyHeadings, columns[i]) {
			columns[i] = keyColumn
		}
	}
	return columns
}

// check refuses an unknown column, since a misspelt "start" must not begin keys at 1.
func (h header) check() error {
	for i, column := range h.columns {
		switch {
		case column == "" || slices.Contains(noteHeadings, column):
		case slices.Contains(h.columns[:i], column):
			return fmt.Errorf("two columns give the %s", column)
		case column != keyColumn && !slices.Contains(Settings, column):
			if near := config.Nearest(column, Settings); near != "" {
				return fmt.Errorf("the column %.40q is not a setting: did you mean %s?", column, near)
			}
			return fmt.Errorf("the column %.40q is not a setting; name it note to have it passed over, or one of %s", column, strings.Join(Settings, ", "))
		}
	}
	return nil
}

// checkTitle passes a line above the header only if it cannot be meant as a key.
func (h header) checkTitle(line string) error {
	title := trim(strings.Trim(trim(line), separators+`"`))
	if strings.EqualFold(title, "sep=") || strings.Contains(title, " ") && !strings.ContainsRune(title, h.separator) {
		return nil
	}
	return fmt.Errorf("it stands above the header in line %d; move it below, or start it with # if it is a title", h.line)
}

// cells returns a line's cell for each column.
func (h header) cells(line string) ([]string, error) {
	cells, err := split(line, h.separator)
	if err != nil {
		return nil, err
	}
	if len(cells) < len(h.columns) && slices.ContainsFunc(h.columns[len(cells):], func(column string) bool { return column != "" }) {
		return nil, fmt.Errorf("it has fewer cells than the header; write %q also before an empty one", h.separator)
	}
	for i, cell := range cells {
		if cell != "" && (i >= len(h.columns) || h.columns[i] == "") {
			return nil, fmt.Errorf("%.40q is in a column that has no heading; put quotes around a cell that holds %q", cell, h.separator)
		}
	}
	return append(cells, make([]string, len(h.columns))...)[:len(h.columns)], nil
}
