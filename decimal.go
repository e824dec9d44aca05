package firn

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// Decimal text is most of the cost of serving a batch, so it is written and read
// eight digits at a time, each in one byte of a word, the first digit lowest.

const (
	maxDigits  = 19 // of the largest ID
	eightZeros = 0x3030303030303030
)

func appendDecimal(dst []byte, id ID) []byte {
	if id < 1e8 {
		if id <= 0 {
			return strconv.AppendInt(dst, int64(id), 10)
		}
		var text [8]byte
		digits := spreadDigits(uint64(id))
		binary.LittleEndian.PutUint64(text[:], digits|eightZeros)
		return append(dst, text[bits.TrailingZeros64(digits)/8:]...)
	}
	head, last, words := uint64(id)/1e8, uint64(id)%1e8, 2
	var middle uint64
	if head >= 1e8 {
		head, middle, words = head/1e8, head%1e8, 3
	}
	digits := spreadDigits(head)
	zeros := bits.TrailingZeros64(digits) / 8
	start, length := len(dst), 8*words-zeros
	dst = slices.Grow(dst, length)[:start+length]

	// Each word overwrites what the shortened head left over.
	text := dst[start:]
	binary.LittleEndian.PutUint64(text, digits>>(8*zeros&63)|eightZeros)
	if words == 3 {
		binary.LittleEndian.PutUint64(text[length-16:], spreadDigits(middle)|eightZeros)
	}
	binary.LittleEndian.PutUint64(text[length-8:], spreadDigits(last)|eightZeros)
	return dst
}

// spreadDigits halves n < 10^8 into two fours, four twos and eight digits,
// dividing all the parts of a word at once by multiplying with a reciprocal.
func spreadDigits(n uint64) uint64 {
	n = n/1e4 | n%1e4<<32
	hundreds := n * 10486 >> 20 & 0x0000007F_0000007F
	n = hundreds | (n-hundreds*100)<<16
	tens := n * 103 >> 10 & 0x000F_000F_000F_000F
	return tens | (n-tens*10)<<8
}

func parseDecimal[T string | []byte](text T) (ID, error) {
	if len(text) == 0 || len(text) > maxDigits {
		return 0, notDecimal(string(text))
	}
	var n uint64 // 19 digits cannot overflow it
	s := text
	for ; len(s) >= 8; s = s[8:] {
		word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		word ^= eightZeros
		if (word|(word+0x0606060606060606))&0xF0F0F0F0F0F0F0F0 != 0 { // some byte is above 9
			return 0, notDecimal(string(text))
		}
		word = (word*10 + word>>8) & 0x00FF_00FF_00FF_00FF
		word = (word*100 + word>>16) & 0x0000FFFF_0000FFFF
		n = n*1e8 + (word*1e4+word>>32)&0xFFFFFFFF
	}
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, notDecimal(string(text))
		}
		n = n*10 + uint64(digit)
	}
	if n > math.MaxInt64 {
		return 0, notDecimal(string(text))
	}
	return ID(n), nil
}

func notDecimal(s string) error {
	return fmt.Errorf("%w: %.40q is not an ID: want digits only, 0 to %d", ErrInvalid, s, int64(math.MaxInt64))
}
