//go:build !amd64 || purego

package clock

// HasCycles says whether [Cycles] reads a real counter.
const HasCycles = false

// Cycles returns 0: this build has no cycle counter.
func Cycles() uint64 { return 0 }
