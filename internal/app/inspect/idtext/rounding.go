package idtext

import (
	"bytes"
	"math/bits"
	"strconv"
)

// ExportAgain is the only cure for rounded IDs.
const ExportAgain = "export the IDs again from their source, as text"

// The tests below say whether an ID has the shape that some rounding leaves. A true ID can have it too.

// FitsSpreadsheet reports whether id is 15 digits followed by zeros, which is how a spreadsheet saves a longer number.
func FitsSpreadsheet(id uint64) bool {
	zeros, unit := LostDigits(id)
	return zeros > 0 && id%unit == 0
}

// LostDigits returns how many digits of id a spreadsheet would lose, and 10 to that power.
func LostDigits(id uint64) (n int, unit uint64) {
	unit = 1
	for rest := id / 1e15; rest > 0; rest /= 10 {
		n++
		unit *= 10
	}
	return n, unit
}

// LostBits returns how many low bits of id a double would lose.
func LostBits(id uint64) int { return max(0, bits.Len64(id)-53) }

// FitsDouble reports whether id is a long number that a double holds exactly,
// as after a cast from floating point back to an integer.
func FitsDouble(id uint64) bool {
	lost := LostBits(id)
	return lost > 0 && bits.TrailingZeros64(id) >= lost
}

// FitsJavaScript reports whether id is how JavaScript prints a long number:
// the fewest digits that identify the nearest double, and then zeros.
func FitsJavaScript(id uint64) bool {
	// Doubles 16 apart print with a zero at the end, and those 128 apart with two. That spares most IDs the printing.
	if lost := LostBits(id); lost == 0 || lost >= 4 && id%10 != 0 || lost >= 7 && id%100 != 0 {
		return false
	}
	var printed, exact [24]byte
	return bytes.Equal(strconv.AppendFloat(printed[:0], float64(id), 'f', -1, 64), strconv.AppendUint(exact[:0], id, 10))
}

// FitsFloatingPoint reports whether id has either shape that a double leaves.
func FitsFloatingPoint(id uint64) bool { return FitsDouble(id) || FitsJavaScript(id) }

// LooksRounded reports a rounded shape that about one true ID in 100 has, or fewer.
// A sequence of 0 makes the shape of a double too common to count.
func LooksRounded(id uint64) bool {
	return LostBits(id) >= 7 && !FitsDouble(id) && (FitsSpreadsheet(id) || FitsJavaScript(id))
}
