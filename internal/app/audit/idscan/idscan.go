// Package idscan streams IDs out of the files that people export: one ID a
// line, a column of CSV, TSV or JSON, or the tables that mysql and psql print.
//
// It never guesses. Whatever might be an ID is delivered, counted in the
// [Summary], or the cause of an error that names its line.
package idscan

import (
	"fmt"
	"io"
)

// A Summary tells what a scan read and what it passed over.
type Summary struct {
	IDs    int64  // how many were delivered
	Empty  int64  // NULL and empty cells in the ID column
	Column string // the column that was picked among several, unless the caller named it

	skipped  []string // title and comment lines with digits in them
	rounding roundingWatch
}

// Notes returns what the user should be told about the scan, a sentence each.
func (s Summary) Notes() []string {
	var notes []string
	if s.Column != "" {
		notes = append(notes, "read column "+s.Column+"; --column picks another")
	}
	notes = append(notes, s.skipped...)
	if s.Empty > 0 {
		notes = append(notes, fmt.Sprintf("NULL or empty cells skipped: %d", s.Empty))
	}
	if doubt := s.rounding.warning(); doubt != "" {
		notes = append(notes, doubt)
	}
	return notes
}

// Scan calls each for every ID in r, in order, and stops at its first error,
// which it returns as it is. Bare IDs and JSON are delivered as they arrive.
//
// column is a name in any letter case (a dotted path in JSON), a number from 1,
// or empty for the one obvious column. Errors call it --column.
func Scan(r io.Reader, column string, each func(id uint64) error) (Summary, error) {
	s := &scanner{lines: newLineReader(r), column: column, each: each}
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
	lines   *lineReader
	column  string
	each    func(uint64) error
	summary Summary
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
		if !tabular && isID(trimCell(l.text)) {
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

// take delivers or counts one trimmed cell of the ID column.
func (s *scanner) take(cell []byte, lineNumber int) error {
	id, ok := parseID(cell)
	switch {
	case ok:
		return s.deliver(id, lineNumber)
	case isNull(cell):
		s.summary.Empty++
		return nil
	default:
		return notAnID(cell, lineNumber)
	}
}

func (s *scanner) deliver(id uint64, lineNumber int) error {
	if err := s.summary.rounding.observe(id, lineNumber); err != nil {
		return err
	}
	s.summary.IDs++
	return s.each(id)
}

// maxSkipNotes is how many skipped lines a Summary names one by one.
const maxSkipNotes = 5

// skipTitles passes over lines of prose, unless they may hold an ID.
func (s *scanner) skipTitles(lines []line) error {
	for _, l := range lines {
		switch digits := longestDigitRun(l.text); {
		case digits >= longDigits:
			return fmt.Errorf("line %d: %.60q seems to hold an ID among other text; give one ID a line or a column of them, or delete the line", l.number, l.text)
		case digits == 0 || isDecoration(l.text):
		case len(s.summary.skipped) < maxSkipNotes:
			s.summary.skipped = append(s.summary.skipped, fmt.Sprintf("line %d skipped as a title or comment: %.60q", l.number, l.text))
		case len(s.summary.skipped) == maxSkipNotes:
			s.summary.skipped = append(s.summary.skipped, fmt.Sprintf("more titles or comments skipped, from line %d on", l.number))
		}
	}
	return nil
}
