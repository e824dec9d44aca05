package keyspec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxFormatBytes    = 100
	maxEarlierFormats = 10
)

// A cell is one character of a label: a letter of the format, or a digit of the ID.
type cell struct {
	letter  rune
	place   int  // of the digit, from 0 for the last; -1 for a letter
	nonZero bool // it leads a number that is not padded
}

// A format is the cells around the number, which alone can vary in length.
type format struct {
	before, after []cell
	least, most   int // digits of the number that are shown
	numberDigits  int // digits of the ID that are the number; those above are its date
}

// Labels turns a key's IDs into labels and back.
type Labels struct {
	formats []format // the current one, if any, comes first
	current bool
	length  int // of a dated ID, or 0
}

// NewLabels checks a key's format.
func NewLabels(s Spec) (Labels, error) {
	labels := Labels{current: s.Format != ""}
	if s.Period != "" {
		labels.length = dateDigits[s.Period] + s.Digits
	}
	if err := s.checkPeriod(); err != nil {
		return labels, err
	}
	if text := s.Format; len(text) > maxFormatBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || text != strings.TrimSpace(text) {
		return labels, invalid("format must be at most %d bytes of UTF-8, without control characters or spaces at its ends", maxFormatBytes)
	}
	for _, text := range s.allFormats() {
		f, err := s.parseFormat(text)
		if err != nil {
			return labels, err
		}
		labels.formats = append(labels.formats, f)
	}
	return labels, nil
}

func (s Spec) allFormats() []string {
	return strings.FieldsFunc(s.Format+"\n"+s.EarlierFormats, func(r rune) bool { return r == '\n' })
}

var (
	formatPart = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}|.`)
	numberPart = regexp.MustCompile(`^\{n(?::0?([1-9]|1[0-9]))?\}$`)
)

// dateFields are those of a day, in the order of an ID's digits. A month has the first two, and a year the first.
var dateFields = []string{"{yyyy}", "{mm}", "{dd}"}

func (s Spec) parseFormat(text string) (format, error) {
	f := format{numberDigits: idDigits}
	places := map[string][]cell{}
	if s.Period != "" {
		f.numberDigits = s.Digits
		place := s.Digits + dateDigits[s.Period]
		for _, field := range dateFields[:dateDigits[s.Period]/2-1] {
			for range len(field) - len("{}") {
				place--
				places[field] = append(places[field], cell{place: place})
			}
		}
	}
	cells, seen := &f.before, map[string]bool{}
	for _, part := range formatPart.FindAllString(text, -1) {
		field := strings.ToLower(part)
		switch number := numberPart.FindStringSubmatch(field); {
		case number != nil && f.most != 0:
			return f, invalid("format %q has {n} twice", text)
		case number != nil:
			if f.least, _ = strconv.Atoi(number[1]); f.least == 0 {
				f.least = max(s.Digits, 1)
			}
			f.most, cells = max(f.least, f.numberDigits), &f.after
		case places[field] != nil:
			*cells, seen[field] = append(*cells, places[field]...), true
		case part == "{{" || part == "}}" || !strings.ContainsAny(part, "{}"):
			letter, _ := utf8.DecodeRuneInString(part)
			*cells = append(*cells, cell{letter: letter, place: -1})
		default:
			return f, s.refuseField(text, part)
		}
	}
	for _, field := range dateFields {
		if places[field] != nil && !seen[field] {
			return f, invalid("with period %s, format %q needs %s, or two IDs would have the same label", s.Period, text, field)
		}
	}
	if f.most == 0 {
		return f, invalid("format %q needs {n}, or two IDs would have the same label", text)
	}
	return f, nil
}

func (s Spec) refuseField(text, field string) error {
	switch lower := strings.ToLower(field); {
	case lower == "{yy}":
		return invalid("format %q has {yy}, which gives IDs of two centuries the same label; write {yyyy}", text)
	case slices.Contains(dateFields, lower) && s.Period == "":
		return invalid("format %q has %s, but the key has no period, so its IDs hold no date", text, field)
	case slices.Contains(dateFields, lower):
		return invalid("format %q has %s, which an ID with period %s does not hold", text, field, s.Period)
	}
	return invalid("format %q has %s; it may have {yyyy}, {mm}, {dd}, {n} and a width as in {n:6}, and {{ or }} for a brace", text, field)
}

// cells returns the label's cells for a number that is shown with so many digits.
func (f format) cells(digits int) []cell {
	cells := slices.Clone(f.before)
	for place := digits - 1; place >= 0; place-- {
		if place >= f.numberDigits {
			cells = append(cells, cell{letter: '0', place: -1})
		} else {
			cells = append(cells, cell{place: place, nonZero: place == digits-1 && digits > f.least})
		}
	}
	return append(cells, f.after...)
}

// Label returns the label of an ID. It copies digits, and never reads them as a date.
func (l Labels) Label(id int64) (string, error) {
	if !l.current {
		return "", invalid("the key has no format, so its IDs have no labels")
	}
	return l.label(l.formats[0], id)
}

func (l Labels) label(f format, id int64) (string, error) {
	digits := strconv.FormatInt(id, 10)
	number := strings.TrimLeft(digits[max(len(digits)-f.numberDigits, 0):], "0")
	if id < 1 || number == "" || l.length != 0 && len(digits) != l.length {
		return "", invalid("%d is not an ID of this key", id)
	}
	var label strings.Builder
	for _, c := range f.cells(max(len(number), f.least)) {
		switch {
		case c.place < 0:
			label.WriteRune(c.letter)
		case c.place < len(digits):
			label.WriteByte(digits[len(digits)-1-c.place])
		default:
			label.WriteByte('0')
		}
	}
	return label.String(), nil
}

// ParseLabel returns the ID of a label in any format that the key has had. It
// passes over letter case, and space around the label.
func (l Labels) ParseLabel(text string) (int64, error) {
	text = strings.TrimSpace(text)
	for _, f := range l.formats {
		shown := utf8.RuneCountInString(text) - len(f.before) - len(f.after)
		if shown < f.least || shown > f.most {
			continue
		}
		digits, letters := slices.Repeat([]rune{'0'}, idDigits), []rune(text)
		for i, c := range f.cells(shown) {
			if c.place >= 0 {
				digits[idDigits-1-c.place] = letters[i]
			}
		}
		id, _ := strconv.ParseInt(string(digits), 10, 64) // whatever is wrong makes the label differ
		if label, err := l.label(f, id); err == nil && strings.EqualFold(label, text) {
			return id, nil
		}
	}
	return 0, invalid("%.120q is not a label of this key", text)
}

// formatsBefore returns the earlier formats of a key whose format becomes text.
// It refuses one that could give an ID the label that another ID has had.
func (s Spec) formatsBefore(text string) (string, error) {
	earlier := slices.DeleteFunc(s.allFormats(), func(old string) bool { return old == text })
	next := s
	next.Format, next.EarlierFormats = text, strings.Join(earlier, "\n")
	labels, err := NewLabels(next)
	if err != nil || text == "" {
		return next.EarlierFormats, err
	}
	if len(earlier) > maxEarlierFormats {
		return "", invalid("a key can have had at most %d other formats, since it keeps them all to read their labels", maxEarlierFormats)
	}
	for i, old := range labels.formats[1:] {
		if old.clashes(labels.formats[0]) {
			return "", invalid("format %q could give an ID the label that another has in the earlier format %q; change a letter too", text, earlier[i])
		}
	}
	return next.EarlierFormats, nil
}

// clashes reports whether a text can be a label in both formats, other than with its digits in the same places.
func (f format) clashes(other format) bool {
	for digits := f.least; digits <= f.most; digits++ {
		ours := f.cells(digits)
		shown := len(ours) - len(other.before) - len(other.after)
		if shown < other.least || shown > other.most {
			continue
		}
		theirs := other.cells(shown)
		if slices.EqualFunc(ours, theirs, cell.overlaps) && !slices.EqualFunc(ours, theirs, func(a, b cell) bool { return a.place == b.place }) {
			return true
		}
	}
	return false
}

// overlaps reports whether some character fits both cells.
func (c cell) overlaps(other cell) bool {
	switch {
	case c.place < 0 && other.place < 0:
		return strings.EqualFold(string(c.letter), string(other.letter))
	case c.place < 0:
		return c.letter > '0' && c.letter <= '9' || c.letter == '0' && !other.nonZero
	case other.place < 0:
		return other.overlaps(c)
	}
	return true
}
