package admission

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// Go's memory may grow to roomyBytes before the collector works harder than usual.
	roomyBytes = 176 << 20

	// A server with more than farBytes in use is large for another reason, and gets Go's usual room back bit by bit.
	farBytes = 256 << 20
)

// LimitGarbage keeps the collector from doubling the memory of thousands of connections.
// It sets Go's soft limit a little above what is in use, after each collection. A fixed limit
// would have a server that really needs more collect without pause. GOMEMLIMIT overrides it.
var LimitGarbage = sync.OnceFunc(func() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		followUse(struct{}{})
	}
})

func followUse(struct{}) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	debug.SetMemoryLimit(softLimit(bytes(0) + bytes(1) - bytes(2) - bytes(3) - bytes(4)))
	runtime.AddCleanup(new([32]byte), followUse, struct{}{}) // runs after the next collection
}

func softLimit(inUse int64) int64 { return max(roomyBytes, inUse+inUse/20, 2*inUse-farBytes) }
