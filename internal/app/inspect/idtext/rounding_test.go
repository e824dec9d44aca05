package idtext

import (
	"math"
	"strconv"
	"testing"
)

func TestEveryPrintedDoubleFitsJavaScript(t *testing.T) {
	for power := 53; power < 64; power++ {
		// The gap between doubles changes at each power of two.
		double := math.Ldexp(1, power)
		for range 2000 {
			id, err := strconv.ParseUint(strconv.FormatFloat(double, 'f', -1, 64), 10, 64)
			if err != nil || !FitsJavaScript(id) || !FitsDouble(uint64(double)) {
				t.Fatalf("%d does not fit: %v", id, err)
			}
			if power > 53 && FitsJavaScript(id+1) {
				t.Fatalf("%d fits", id+1)
			}
			double = math.Nextafter(double, math.Inf(1))
		}
	}
}
