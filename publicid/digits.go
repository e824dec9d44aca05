package publicid

import (
	"math/bits"
	"strings"
)

const (
	alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base     = uint64(len(alphabet))

	// digitCount is the fewest digits that hold any number of 128 bits.
	digitCount = 22

	// A 128-bit division is slow, so each yields a group of digits. groupSize is base to the power of groupDigits.
	groupDigits = 10
	groupSize   = 839_299_365_868_340_224
)

// formatDigits writes a number of 128 bits in base 62, padded with zeros.
func formatDigits(high, low uint64) (digits [digitCount]byte) {
	for end := digitCount; end > 0; end -= groupDigits {
		var group uint64
		low, group = bits.Div64(high%groupSize, low, groupSize)
		high /= groupSize
		for i := end - 1; i >= max(end-groupDigits, 0); i-- {
			digits[i], group = alphabet[group%base], group/base
		}
	}
	return digits
}

// parseDigits reads what formatDigits writes, and nothing else.
func parseDigits(digits string) (high, low uint64, ok bool) {
	if len(digits) != digitCount {
		return 0, 0, false
	}
	for i := range digitCount {
		value := digitValues[digits[i]]
		overflow, shiftedHigh := bits.Mul64(high, base)
		spill, shiftedLow := bits.Mul64(low, base)
		var carry uint64
		low, carry = bits.Add64(shiftedLow, uint64(value), 0)
		high, carry = bits.Add64(shiftedHigh, spill, carry)
		if value < 0 || overflow|carry != 0 {
			return 0, 0, false
		}
	}
	return high, low, true
}

// digitValues has -1 for a byte that is no digit.
var digitValues = func() (values [256]int8) {
	for i := range values {
		values[i] = int8(strings.IndexByte(alphabet, byte(i)))
	}
	return values
}()
