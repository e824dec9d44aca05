package idscan

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func lines(count uint64, line func(i uint64) any) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, line(i))
	}
	return text.String()
}

func printedByJavaScript(id uint64) string { return strconv.FormatFloat(float64(id), 'f', -1, 64) }

// busyID is from a generator that starts each tick at another sequence.
func busyID(i uint64) uint64 { return (2e11+i*7919)<<22 | 5<<12 | i*1237%4096 }

// pairedID is from one that makes the sequences 0 and 1.
func pairedID(i uint64) uint64 { return (4e11+i/2*7919)<<22 | 5<<12 | i%2 }

func TestFloatingPointIsProven(t *testing.T) {
	for _, tc := range []struct {
		want string
		line func(i uint64) any
	}{
		{"rounded by JavaScript", func(i uint64) any { return printedByJavaScript(busyID(i)) }},
		{"rounded by JavaScript", func(i uint64) any { return printedByJavaScript(pairedID(i)) }},
		{"rounded by JavaScript", func(i uint64) any { return printedByJavaScript(busyID(i) >> 2) }},
		{"rounded by a floating-point column", func(i uint64) any { return uint64(float64(busyID(i))) }},
	} {
		text := lines(40, busyAny) + lines(40, tc.line) // only the second half is rounded
		if _, _, err := scanText(text, ""); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%v: error = %v, want %q", tc.line(1), err, tc.want)
		}
	}
}

func busyAny(i uint64) any { return busyID(i) }

func TestScatteredRoundedIDsAreADoubt(t *testing.T) {
	_, summary, err := scanText(lines(40, func(i uint64) any {
		if i%2 == 0 {
			return busyID(i)
		}
		return printedByJavaScript(busyID(i))
	}), "")
	if notes := fmt.Sprint(summary.Notes()); err != nil || !strings.Contains(notes, "may have been rounded by JavaScript") {
		t.Errorf("got %s, %v", notes, err)
	}
}

func TestIDsWithoutLowBitsProveNothing(t *testing.T) {
	for text, want := range map[string]bool{
		lines(40, func(i uint64) any { return uint64(float64(pairedID(i))) }): true,
		lines(40, func(i uint64) any { return pairedID(i) }):                  false,
		lines(40, func(i uint64) any { return i << 20 }):                      false,
	} {
		if _, summary, err := scanText(text, ""); err != nil || len(summary.Notes()) > 0 || summary.LooksLikeDoubles() != want {
			t.Errorf("%.40q: %q, %v, like doubles: %v", text, summary.Notes(), err, !want)
		}
	}
}

func TestAMachineNumberIsNotTakenForRounding(t *testing.T) {
	for _, machine := range []uint64{0, 128, 256, 768} {
		_, summary, err := scanText(lines(5000, func(i uint64) any { return (2e11+i/3)<<22 | i%3<<10 | machine }), "")
		if err != nil || len(summary.Notes()) > 0 {
			t.Errorf("machine %d: %q, %v", machine, summary.Notes(), err)
		}
	}
}

func TestSmallTrueFilesAreSeldomBlamedOnFloatingPoint(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	blamed := 0
	for file := range uint64(1000) {
		_, summary, err := scanText(lines(1+file%60, func(uint64) any { return 6e17 + random.Uint64N(1e18) }), "")
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(fmt.Sprint(summary.Notes()), "floating") {
			blamed++
		}
	}
	if blamed > 2 {
		t.Errorf("%d of 1,000 files were", blamed)
	}
}
