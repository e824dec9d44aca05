// Package idtext reads one ID as people paste it and programs print it. It is
// the only such reader, behind inspect, audit and the dashboard.
//
// Text that could mean two IDs is refused, with the cause. IDs take all 64
// bits here, since some other systems' do.
package idtext

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firn/firn"
)

const (
	// MaxBytes bounds the text of one ID, with whatever surrounds it.
	MaxBytes = 2048

	// LongDigits is the length from which a number looks like a snowflake ID and
	// not like a count, a date or a time in milliseconds.
	LongDigits = 15

	// MinLong is the lowest number with LongDigits digits.
	MinLong = 1e14
)

// A Form is the way in which an ID was written.
type Form int

// The forms.
const (
	Decimal  Form = iota
	Negative      // an ID of 2^63 or more, from a signed column
	Base32
	OtherBase
	Link
	pieces   // digits with breaks in no regular pattern
	embedded // the only long number in other text
)

// A Reading is an ID, and what its text says about it.
type Reading struct {
	ID     uint64
	Form   Form
	Layout string // the preset of the site that a link leads to, if known
}

// Note says what a person should check about the reading, if anything.
func (r Reading) Note() string {
	switch {
	case r.Form == Negative:
		return fmt.Sprintf("%d was read as the signed 64-bit form of %d", int64(r.ID), r.ID)
	case r.Form == pieces:
		return fmt.Sprintf("the pieces were joined into one ID, %d", r.ID)
	case r.Form == embedded:
		return fmt.Sprintf("%d was taken from the text around it", r.ID)
	case r.Form == Decimal && LooksRounded(r.ID):
		return fmt.Sprintf("%d may have been rounded by a spreadsheet or by JavaScript; if so, only its time is right", r.ID)
	}
	return ""
}

// Read reads a value from a file, where nobody checks each result. So the value
// must be an ID and nothing else. Errors are [firn.ErrInvalid].
func Read(text string, base Base) (Reading, error) {
	if len(text) > MaxBytes {
		return Reading{}, refusal{text, fmt.Sprintf("is not an ID: it is longer than %d bytes", MaxBytes)}
	}
	bare := unwrap(normalize(text))
	var r Reading
	var why cause
	if isLink(bare) {
		r, why = readLink(bare)
	} else {
		r, why = readNumber(bare, base)
	}
	if why != "" {
		return Reading{}, refusal{text, string(why)}
	}
	return r, nil
}

// ReadPasted reads what Read does. It also joins an ID that was broken into
// pieces, and finds one in a line of text. The caller must show [Reading.Note].
func ReadPasted(text string, base Base) (Reading, error) {
	r, err := Read(text, base)
	if err == nil || len(text) > MaxBytes || base != AnyBase {
		return r, err
	}
	r, why := search(unwrap(normalize(text)))
	switch why {
	case "":
		return r, nil
	case notAnID:
		return Reading{}, err
	}
	return Reading{}, refusal{text, string(why)}
}

// A cause ends a sentence that begins with the refused text. The empty one means success.
type cause string

const notAnID cause = "is not an ID: want its digits, 0x and hex, Firn's base32, or a link"

type refusal struct{ text, cause string }

func (refusal) Is(target error) bool { return target == firn.ErrInvalid }

func (e refusal) Error() string {
	if e.cause == string(rounded) {
		return fmt.Sprintf("%.40s %s", unwrap(normalize(e.text)), e.cause)
	}
	return Quote(strings.TrimSpace(e.text)) + " " + e.cause
}

// Quote returns the start of a user's text for a message, without the part of a URL that may hold a password.
func Quote(text string) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	if isURL && (strings.Contains(rest, "@") || strings.Contains(rest, "?")) {
		text = scheme + "://…"
	}
	return fmt.Sprintf("%.60q", text)
}

// A Base is the base of IDs that do not show theirs. It is a [flag.Value].
type Base int

// AnyBase reads decimal, and whatever shows its base by a prefix or its shape.
const AnyBase Base = 0

func (b *Base) String() string { return strconv.Itoa(int(*b)) }

// Type names the flag's value in help.
func (*Base) Type() string { return "N" }

// Set accepts the bases that have one usual alphabet, or Firn's.
func (b *Base) Set(text string) error {
	n, _ := strconv.Atoi(text)
	if n != 10 && n != 16 && n != 32 && n != 36 && n != 62 {
		return fmt.Errorf("%w: want 10, 16, 32, 36 or 62", firn.ErrInvalid)
	}
	*b = Base(n)
	return nil
}
