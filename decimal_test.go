package firn

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"
)

func TestEveryFourDigitsInEachHalf(t *testing.T) {
	for half := range uint64(10_000) {
		for _, n := range []uint64{half, half * 1e4, half*1e4 + 9999, 9999*1e4 + half} {
			text := binary.LittleEndian.AppendUint64(nil, eightDigits(uint32(n)))
			if back, err := parseDecimal(text); string(text) != fmt.Sprintf("%08d", n) || err != nil || back != ID(n) {
				t.Fatalf("%d is written %q and read as %d, %v", n, text, back, err)
			}
		}
	}
}

func TestParseRefusesEveryOtherByte(t *testing.T) {
	for at := range maxDigits {
		for b := range 256 {
			text := []byte("1099999999000000009")
			text[at] = byte(b)
			if _, err := parseDecimal(text); (err == nil) != (b >= '0' && b <= '9') {
				t.Fatalf("%q gives %v", text, err)
			}
		}
	}
}

func TestAppendWritesNothingPastItsResult(t *testing.T) {
	for id := ID(math.MaxInt64); id > 0; id /= 10 {
		buf := []byte("........................")
		if text := appendDecimal(buf[:1], id); string(buf) != fmt.Sprintf(".%d%s", int64(id), "........................"[len(text):]) {
			t.Errorf("%d leaves %q", int64(id), buf)
		}
	}
}
