package idscan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes bounds a line, and a row or JSON value that spans lines. The
// server's largest reply is about 2 MiB.
const maxLineBytes = 16 << 20

// A line's text lasts until the next line is read.
type line struct {
	text   []byte
	number int
}

func (l line) clone() line { return line{bytes.Clone(l.text), l.number} }

type lineReader struct {
	input  *bufio.Scanner
	count  int
	queued []line
	err    error
}

func newLineReader(r io.Reader) *lineReader {
	input := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	input.Buffer(make([]byte, 64<<10), maxLineBytes)
	input.Split(lineSplitter())
	return &lineReader{input: input}
}

// next reports false at the end of the input, or after setting err.
func (r *lineReader) next() (line, bool) {
	if len(r.queued) > 0 {
		l := r.queued[0]
		r.queued = r.queued[1:]
		return l, true
	}
	// A failed read leaves half a line behind, which must not pass for an ID.
	if more := r.input.Scan(); !more || r.input.Err() != nil {
		if r.err = r.input.Err(); errors.Is(r.err, bufio.ErrTooLong) {
			r.err = fmt.Errorf("line %d is longer than %d MiB; export one ID or row a line", r.count+1, maxLineBytes>>20)
		}
		return line{}, false
	}
	r.count++
	// Files joined with cat keep their byte-order marks.
	return line{bytes.TrimPrefix(r.input.Bytes(), []byte("\uFEFF")), r.count}, true
}

// unread makes lines the next ones to be read.
func (r *lineReader) unread(lines []line) { r.queued = lines }

// lineSplitter ends lines at LF, CRLF or CR.
func lineSplitter() bufio.SplitFunc {
	afterCR, searched := false, 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		for i := max(start, searched); i < len(data); i++ {
			if c := data[i]; c == '\n' || c == '\r' {
				afterCR, searched = c == '\r', 0
				return i + 1, data[start:i], nil
			}
		}
		if atEOF && len(data) > start {
			searched = 0
			return len(data), data[start:], nil
		}
		searched = len(data)
		return 0, nil, nil
	}
}

var (
	ruleLine     = regexp.MustCompile(`^[-+=|: \x{2500}-\x{257F}]*[-=\x{2500}\x{2550}][-+=|: \x{2500}-\x{257F}]*$`)
	footerLine   = regexp.MustCompile(`(?i)^(\(\d+ rows?( affected)?\)|(\d+ rows? in set|empty set)(, \d+ warnings?)?( \([\d.,a-z ]+\))?|time: [\d.,]+ ms( \([\d:.]+\))?|bye)$`)
	fenceLine    = regexp.MustCompile("^```[a-z]*$")
	verticalLine = regexp.MustCompile(`^(\*+ \d+\. row \*+|-\[ RECORD \d+ \])`)
)

// isDecoration reports a table's rule or footer, or the fence around pasted text.
func isDecoration(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) <= sampleBytes && (ruleLine.Match(text) || footerLine.Match(text) || fenceLine.Match(text))
}

func isComment(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("#")) }

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// checkReadable refuses the kinds of file that are known not to work.
func checkReadable(l line) error {
	switch {
	case bytes.IndexByte(l.text, 0) >= 0:
		return fmt.Errorf("line %d is not text; unpack a compressed file, and save a workbook or UTF-16 without a byte-order mark as UTF-8 CSV", l.number)
	case verticalLine.Match(l.text):
		return fmt.Errorf(`line %d: this output has one field a line; run the query again without \G or \x`, l.number)
	}
	return nil
}
