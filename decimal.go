package firn

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"unsafe"
)

// Decimal text is most of the cost of serving a batch, so it is written and read
// eight digits at a time, each in one byte of a word, the first digit lowest.
// With strconv, a reply of 1,000 IDs costs the server about half as much CPU again.

const (
	maxDigits  = 19 // of the largest ID
	eightZeros = 0x3030303030303030
)

// fourDigits has the text of 0000 to 9999.
var fourDigits [1e4]uint32

func init() {
	for n := range uint32(len(fourDigits)) {
		fourDigits[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24 | eightZeros>>32
	}
}

// eightDigits returns the text of n < 10^8.
func eightDigits(n uint32) uint64 { return uint64(fourDigits[n/1e4]) | uint64(fourDigits[n%1e4])<<32 }

// trimZeros drops the leading zeros of a text that is not all zeros.
func trimZeros(text uint64) (trimmed uint64, length int) {
	zeros := bits.TrailingZeros64(text^eightZeros) / 8
	return text >> (8 * zeros & 63), 8 - zeros
}

// appendDecimal writes the leading digits as a whole word, whose spare bytes the next word overwrites.
func appendDecimal(dst []byte, id ID) []byte {
	if id < 1e8 {
		return strconv.AppendInt(dst, int64(id), 10)
	}
	start, head, last := len(dst), uint64(id)/1e8, uint32(uint64(id)%1e8)
	if head < 1e8 {
		text, length := trimZeros(eightDigits(uint32(head)))
		dst = slices.Grow(dst, length+8)[:start+length+8]
		binary.LittleEndian.PutUint64(dst[start:], text)
	} else {
		text, length := trimZeros(uint64(fourDigits[head/1e8])<<32 | eightZeros>>32)
		dst = slices.Grow(dst, length+16)[:start+length+16]
		binary.LittleEndian.PutUint64(dst[start:], text)
		binary.LittleEndian.PutUint64(dst[start+length:], eightDigits(uint32(head%1e8)))
	}
	binary.LittleEndian.PutUint64(dst[len(dst)-8:], eightDigits(last))
	return dst
}

// decimalString writes a snowflake-sized ID straight into the string's memory, zeros in front.
func decimalString(id ID) string {
	if id < 1e16 {
		return strconv.FormatInt(int64(id), 10)
	}
	text, n := new([20]byte), uint64(id)
	head := fourDigits[n/1e16]
	binary.LittleEndian.PutUint32(text[:], head)
	binary.LittleEndian.PutUint64(text[4:], eightDigits(uint32(n%1e16/1e8)))
	binary.LittleEndian.PutUint64(text[12:], eightDigits(uint32(n%1e8)))
	zeros := bits.TrailingZeros32(head^eightZeros>>32) / 8
	return unsafe.String(&text[zeros], len(text)-zeros)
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
