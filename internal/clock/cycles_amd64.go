//go:build !purego

package clock

// HasCycles says whether [Cycles] reads a real counter.
const HasCycles = true

// Cycles reads the CPU's cycle counter, at a third of the cost of the monotonic
// clock. It may jump, stop or differ between cores, so it is only ever a hint.
func Cycles() uint64
