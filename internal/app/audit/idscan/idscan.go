// Package idscan streams IDs out of the files that people export: one ID a
// line, a column of CSV, TSV or JSON, or the tables that mysql and psql print.
//
// [idtext] reads each value.
//
// It never guesses. Whatever might be an ID is delivered, counted in the
// [Summary], or the cause of an error that names its line.
package idscan

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

// A Summary tells what a scan read and what it passed over.
type Summary struct {
	IDs    int64  // how many were delivered
	Empty  int64  // NULL and empty cells in the ID column
	Column string // the column that was picked among several, unless the caller named it

	skipped  []string // title and comment lines with digits in them
	signed   string   // the note on the first negative number
	rounding roundingWatch
}

// Notes returns what the user should be told about the scan, a sentence each.
func (s Summary) Notes() []string {
	var notes []string
	if s.Column != "" {
		notes = append(notes, "read column "+s.Column+"; --column picks another")
	}
	notes = append(notes, s.skipped...)
	if s.signed != "" {
		notes = append(notes, s.signed)
	}
	if s.Empty > 0 {
		notes = append(notes, fmt.Sprintf("NULL or empty cells skipped: %d", s.Empty))
	}
	if doubt := s.rounding.warning(); doubt != "" {
		notes = append(notes, doubt)
	}
	return notes
}

// Options say what the input cannot. Errors call them --column, --base and --exact.
type Options struct {
	// Column is a name in any letter case (a dotted path in JSON), a number
	// from 1, or empty for the one obvious column.
	Column string
	Base   idtext.Base
	Exact  bool // no program has rounded the IDs, whatever they look like
}

// Scan calls each for every ID in r, in order, and stops at its first error,
// which it returns as it is. Bare IDs and JSON are delivered as they arrive.
func Scan(r io.Reader, options Options, each func(idtext.Reading) error) (Summary, error) {
	options.Column = strings.TrimSpace(options.Column)
	return (&scanner{Options: options, lines: newLineReader(r), each: each}).run()
}

// A Notation is a way to write IDs that only the caller can read.
type Notation struct {
	Shape *regexp.Regexp // tells such an ID from the other values of a table

	// Read takes each value of the ID column. It refuses any that lacks the shape.
	Read func(text string) error
}

// ScanNotation is [Scan] for IDs in a notation. It adds the line to an error of Read.
func ScanNotation(r io.Reader, column string, notation Notation) (Summary, error) {
	return (&scanner{Options: Options{Column: strings.TrimSpace(column)}, lines: newLineReader(r), notation: &notation}).run()
}

func (s *scanner) run() (Summary, error) {
	err := s.scan()
	if s.lines.err != nil { // the cause of whatever else went wrong
		err = s.lines.err
	}
	return s.summary, err
}

// The sample shows a table's separator, header and columns.
const (
	sampleLines = 200
	sampleBytes = 1 << 20
)

type scanner struct {
	Options
	lines   *lineReader
	each    func(idtext.Reading) error
	summary Summary

	notation *Notation // if set, in place of each

	base32Line, thirteenDigitsLine int  // where each was seen, or 0
	base32Only                     bool // every ID so far was in base32
}

func (s *scanner) scan() error {
	var sample []line
	tabular := false
	for size := 0; len(sample) < sampleLines && size < sampleBytes; {
		l, ok := s.lines.next()
		if !ok {
			break
		}
		if err := checkReadable(l); err != nil {
			return err
		}
		if !tabular && startsJSON(l.text) {
			if err := s.skipTitles(sample); err != nil {
				return err
			}
			s.lines.unread([]line{l})
			return s.scanJSON()
		}
		sample = append(sample, l.clone())
		size += len(l.text)
		if !tabular && !hasSeparator(l.text) && s.kindOf(trimCell(l.text)).isID() {
			break // a plain list, perhaps being typed: do not wait for more
		}
		tabular = tabular || hasSeparator(l.text) && !isComment(l.text)
	}
	t, err := s.findTable(sample)
	if err != nil {
		return err
	}
	return s.scanTable(t)
}
