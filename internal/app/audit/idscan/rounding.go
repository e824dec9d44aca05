package idscan

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

const (
	// One ID may have a rounded shape by chance. Different IDs in a row prove
	// rounding once the odds against that are this long.
	proofOdds = 1e11

	// An ID with sequence 0 ends in at least this many zero bits. Made on a whole
	// second it can end in decimal zeros too, so it is evidence of nothing.
	sequenceBits = 7

	// A lowest field of 0 makes most layouts' IDs end in this many zero bits, which any double holds.
	lowFieldBits = 10

	// Where fewer bits are lost, a counter with a step of 10 or 16 would look rounded.
	minLostBits = 5
)

// A roundingWatch weighs the evidence that IDs were rounded.
type roundingWatch struct {
	spreadsheet, printed, cast trail

	doubles  int  // how many different IDs in a row a double could have left
	unlike   bool // some long ID is not of that kind
	previous uint64
}

// A trail is the evidence of one kind of rounding.
type trail struct {
	first    sighting // of all that fit
	seen     int      // how many fit
	expected float64  // how many would by chance, at most

	runStart sighting // of the current unbroken run of them
	runLast  uint64
	runOdds  float64 // 0 outside a run
}

type sighting struct {
	id   uint64
	line int
}

// observe returns an error once chance is ruled out.
func (w *roundingWatch) observe(id uint64, lineNumber int) error {
	if !w.unlike && id != w.previous && idtext.LostBits(id) > 0 {
		w.doubles, w.previous = w.doubles+1, id
		w.unlike = !idtext.FitsFloatingPoint(id)
	}
	at, zeroBits, lostBits := sighting{id, lineNumber}, bits.TrailingZeros64(id), idtext.LostBits(id)
	// An ID's low bits are not random, so only the fives of its decimal zeros count.
	if zeros, unit := idtext.LostDigits(id); zeros > 0 && zeroBits < sequenceBits && w.spreadsheet.add(at, zeroBits >= zeros && id%unit == 0, unit>>zeros) {
		return w.spreadsheet.proof(bySpreadsheet)
	}
	if lostBits < minLostBits {
		return nil
	}
	isDouble := zeroBits >= lostBits
	if !isDouble && w.printed.add(at, idtext.FitsJavaScript(id), 1<<lostBits) {
		return w.printed.proof(byPrinting)
	}
	if zeroBits < lowFieldBits && w.cast.add(at, isDouble, 1<<lostBits) {
		return w.cast.proof(byCasting)
	}
	return nil
}

const (
	bySpreadsheet = "a spreadsheet, which keeps 15 digits and pads with zeros"
	byPrinting    = "JavaScript or another program that holds numbers as floating point"
	byCasting     = "a floating-point column or variable"
)

// add counts an ID, which would fit by chance once in odds. It reports whether the run has become proof.
func (t *trail) add(at sighting, fits bool, odds uint64) bool {
	t.expected += 1 / float64(odds)
	switch {
	case !fits:
		t.runOdds = 0
		return false
	case t.runOdds == 0:
		t.runStart, t.runOdds = at, 1
	case at.id%(1<<lowFieldBits) == t.runLast%(1<<lowFieldBits):
		return false // the same ID again, or the same machine number in the lowest field
	}
	if t.seen++; t.seen == 1 {
		t.first = at
	}
	t.runLast = at.id
	t.runOdds *= float64(odds)
	return t.runOdds >= proofOdds
}

func (t *trail) proof(culprit string) error {
	return fmt.Errorf("line %d: %d and the values after it were rounded by %s; %s, or give --exact if they are true",
		t.runStart.line, t.runStart.id, culprit, idtext.ExportAgain)
}

func (t *trail) doubt(culprit string) string {
	return fmt.Sprintf("line %d: %d may have been rounded by %s (values like it: %d)", t.first.line, t.first.id, culprit, t.seen)
}

// beyondChance reports so many fitting IDs as true ones give less than once in 1,000 files, by Chernoff's bound.
func (t *trail) beyondChance() bool {
	seen := float64(t.seen)
	return seen > t.expected && math.Pow(math.E*t.expected/seen, seen) < 1e-3
}

// warning returns a message if far more IDs look rounded than chance explains.
func (w *roundingWatch) warning() string {
	switch {
	case w.printed.beyondChance() && w.printed.seen > w.spreadsheet.seen:
		return w.printed.doubt(byPrinting)
	case float64(w.spreadsheet.seen) >= 4*w.spreadsheet.expected+0.5: // one cell typed into a sheet is common
		return w.spreadsheet.doubt(bySpreadsheet)
	case w.cast.beyondChance():
		return w.cast.doubt(byCasting)
	}
	return ""
}

// minDoubles is how many IDs make it telling that none has its low bits.
const minDoubles = 4

// LooksLikeDoubles reports whether every ID above 2^53 is one that floating point
// could have left. That proves nothing: so is each ID with a sequence of 0.
func (s Summary) LooksLikeDoubles() bool {
	return s.rounding.doubles >= minDoubles && !s.rounding.unlike
}
