package idscan

import (
	"fmt"
	"math/bits"
)

const (
	// exactDigits is how many digits a spreadsheet keeps. It shows zeros for the rest.
	exactDigits = 15

	// One ID may end in zeros by chance. Different IDs in a row with this many
	// zeros between them do so less than once in 10^11 tries.
	proofZeros = 16

	// An ID with sequence 0 ends in at least this many zero bits. Made on a whole
	// second it can end in decimal zeros too, so it is evidence of nothing.
	sequenceBits = 7

	exportAgain = "export the IDs again from their source, as text"
)

// LooksRounded reports whether id is 15 digits followed by zeros, which is how
// a spreadsheet saves a longer number. A true ID can look the same.
func LooksRounded(id uint64) bool {
	zeros, unit := lostDigits(id)
	return zeros > 0 && id%unit == 0
}

// lostDigits returns how many digits of id a spreadsheet would lose, and 10 to that power.
func lostDigits(id uint64) (n int, unit uint64) {
	unit = 1
	for rest := id / 1e15; rest > 0; rest /= 10 {
		n++
		unit *= 10
	}
	return n, unit
}

// A roundingWatch weighs the evidence that IDs were rounded and padded with zeros.
type roundingWatch struct {
	first    sighting // of all that look rounded
	seen     int      // how many look rounded
	expected float64  // how many would by chance, at most

	runStart sighting // of the current unbroken run of them
	runLast  uint64
	runZeros int
}

type sighting struct {
	id   uint64
	line int
}

// observe returns an error once chance is ruled out.
func (w *roundingWatch) observe(id uint64, lineNumber int) error {
	zeros, unit := lostDigits(id)
	if zeros == 0 || bits.TrailingZeros64(id) >= sequenceBits {
		return nil
	}
	w.expected += 1 / float64(unit>>zeros) // an ID's low bits are not random, so only the fives count
	if id%unit != 0 {
		w.runZeros = 0
		return nil
	}
	if w.seen++; w.seen == 1 {
		w.first = sighting{id, lineNumber}
	}
	if w.runZeros == 0 {
		w.runStart = sighting{id, lineNumber}
	} else if id == w.runLast {
		return nil
	}
	w.runLast = id
	if w.runZeros += zeros; w.runZeros < proofZeros {
		return nil
	}
	return fmt.Errorf("line %d: %d and the values after it were rounded by a spreadsheet, which keeps %d digits and pads with zeros; %s",
		w.runStart.line, w.runStart.id, exactDigits, exportAgain)
}

// warning returns a message if far more IDs look rounded than chance explains.
func (w *roundingWatch) warning() string {
	if float64(w.seen) < 4*w.expected+0.5 {
		return ""
	}
	return fmt.Sprintf("line %d: %d may have been rounded by a spreadsheet, which keeps %d digits and pads with zeros (values like it: %d)",
		w.first.line, w.first.id, exactDigits, w.seen)
}
