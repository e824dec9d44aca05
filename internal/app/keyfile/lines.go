package keyfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// separators are those of a spreadsheet's CSV, in any locale.
const separators = ",;\t"

// readText returns the input as UTF-8 with LF line ends.
func readText(r io.Reader) (string, error) {
	input := &io.LimitedReader{R: r, N: MaxBytes + 1}
	text, err := io.ReadAll(transform.NewReader(input, encoding.BOMOverride(transform.Nop)))
	if input.N == 0 {
		return "", fmt.Errorf("it is larger than the limit of %d MiB; split it", MaxBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// filledLines yields each line with its number, but for comments and empty rows.
func filledLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			number++
			content := strings.TrimFunc(line, func(r rune) bool { return isPadding(r) || strings.ContainsRune(separators+`"`, r) })
			if content != "" && !strings.HasPrefix(trim(line), "#") && !yield(number, strings.TrimPrefix(line, "\uFEFF")) {
				return
			}
		}
	}
}

// isPadding holds for space, and for the invisible characters that come with pasted text.
func isPadding(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '\x1a' }

func trim(text string) string { return strings.TrimFunc(text, isPadding) }

func checkReadable(line string) error {
	switch {
	case len(line) > maxLineBytes:
		return fmt.Errorf("it is longer than %d bytes; write one key a line", maxLineBytes)
	case !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\uFFFD"):
		return errors.New("it is not UTF-8 text; save the file as UTF-8 text or CSV")
	}
	return nil
}

// split returns the cells of one line. No setting can hold a line break, so no row goes on to the next.
func split(line string, separator rune) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(strings.TrimRight(line, " ")))
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	cells, err := reader.Read()
	if err != nil {
		return nil, errors.New(`its quotes do not pair up; put a whole cell in quotes, and write a quote inside it as ""`)
	}
	for i := range cells {
		cells[i] = trim(cells[i])
	}
	return cells, nil
}
