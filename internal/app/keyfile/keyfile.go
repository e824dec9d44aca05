// Package keyfile reads a file of keys to create: one name a line, or CSV whose
// header names the settings. A key is never deleted, so it refuses what it would have to guess.
package keyfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
)

// The limits of one file.
const (
	MaxKeys  = 100_000
	MaxBytes = 32 << 20

	maxLineBytes = 4096
)

// A Row is one key of a file.
type Row struct {
	Line int
	keyjson.Definition

	// New is the key as it would be created, so with the defaults of its settings.
	New keyjson.Key
}

// Read returns each key of a file once, in the file's order. What a row leaves
// out comes from defaults. If lines are wrong, the error is their [Faults].
func Read(r io.Reader, defaults keyjson.Definition) ([]Row, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	p := parser{header: findHeader(text), defaults: defaults, places: map[string]int{}}
	if err := p.header.check(); err != nil {
		p.faults.Add(p.header.line, err)
		return nil, &p.faults
	}
	for number, line := range filledLines(text) {
		if err := p.read(number, line); err != nil {
			p.faults.Add(number, err)
		}
		if len(p.rows) > MaxKeys {
			return nil, fmt.Errorf("it names more than the limit of %d keys; split it, or use a family", MaxKeys)
		}
	}
	if last := len(p.rows) - 1; last > 0 && len(p.header.columns) > 1 && p.rows[last].Key == "Total" {
		p.faults.Add(p.rows[last].Line, errors.New("it looks like a spreadsheet's total; remove it, or move it up if it is a key"))
	}
	if err := p.faults.Err(); err != nil {
		return nil, err
	}
	if len(p.rows) == 0 {
		return nil, errNoKeys
	}
	return p.rows, nil
}

var errNoKeys = errors.New("it names no keys; write one name a line, or CSV with a header such as key,start,step")

type parser struct {
	header   header
	defaults keyjson.Definition

	rows   []Row
	places map[string]int // in rows, by key
	faults Faults
}

func (p *parser) read(number int, line string) error {
	if err := checkReadable(line); err != nil {
		return err
	}
	row := Row{Line: number, Definition: p.defaults}
	switch {
	case p.header.line == 0:
		name, err := bareName(line)
		if err != nil {
			return err
		}
		row.Key = name
	case number < p.header.line:
		return p.header.checkTitle(line)
	default:
		cells, err := p.header.cells(line)
		if err != nil || slices.Equal(columnsOf(cells), p.header.columns) { // joined files repeat their header
			return err
		}
		for i, column := range p.header.columns {
			if column == keyColumn {
				row.Key = cells[i]
			} else if cells[i] != "" && slices.Contains(Settings, column) {
				if err := Set(&row.Definition, column, cells[i]); err != nil {
					return err
				}
			}
		}
	}
	return p.add(row)
}

// bareName reads a line of a file that has no header. A title, or a row of settings, must not become a key.
func bareName(line string) (string, error) {
	name := trim(strings.TrimRight(trim(line), separators))
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		name = trim(name[1 : len(name)-1])
	}
	switch {
	case strings.ContainsAny(name, separators):
		return "", fmt.Errorf("%.80q has several cells, so the file needs a header with a column named key, as in key,start,step", name)
	case strings.ContainsFunc(name, unicode.IsSpace) || strings.ContainsAny(name, "\"“”‘’") || strings.HasPrefix(name, "'"):
		return "", fmt.Errorf("%.80q has a space or a quote; start it with # if it is a title, or give the file the header \"key\" if it is a name", name)
	}
	return name, nil
}

func (p *parser) add(row Row) (err error) {
	if row.Key == "" || len(row.Key) > segment.MaxKeyBytes || strings.ContainsFunc(row.Key, unicode.IsControl) {
		return fmt.Errorf("key %.80q must be 1 to %d bytes without control characters", row.Key, segment.MaxKeyBytes)
	}
	if row.New, err = Preview(row.Definition); err != nil {
		return err
	}
	if at, named := p.places[row.Key]; !named {
		p.places[row.Key], p.rows = len(p.rows), append(p.rows, row)
	} else if first := p.rows[at]; first.New.Settings != row.New.Settings || first.New.Step != row.New.Step || first.New.Mark != row.New.Mark {
		return fmt.Errorf("key %q is also in line %d, with other settings", row.Key, first.Line)
	}
	return nil
}
