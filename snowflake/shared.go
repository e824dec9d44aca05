package snowflake

import (
	"fmt"
	"sync"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/engine"
)

// shared is the package's only state: the engine behind each worker that this
// process has used. It is keyed by shape, because layouts that differ only in
// their field names give the same IDs.
var shared = struct {
	sync.Mutex
	byWorker map[sharedKey]sharedEntry
}{byWorker: map[sharedKey]sharedEntry{}}

type sharedKey struct {
	shape  engine.Shape
	worker int64
}

type sharedEntry struct {
	engine      *engine.Engine
	first, last int64
}

func sharedEngine(s settings, first int64) (*engine.Engine, error) {
	last := first + int64(s.width) - 1
	shared.Lock()
	defer shared.Unlock()
	for worker := first; worker <= last; worker++ {
		entry, ok := shared.byWorker[sharedKey{s.layout.shape, worker}]
		if !ok {
			continue
		}
		if entry.first != first || entry.last != last {
			return nil, fmt.Errorf("%w: workers %d..%d overlap %d..%d, which another generator of this process uses",
				firn.ErrWorkerTaken, first, last, entry.first, entry.last)
		}
		return entry.engine, nil
	}
	e, err := newEngine(s, first)
	if err != nil {
		return nil, err
	}
	for worker := first; worker <= last; worker++ {
		shared.byWorker[sharedKey{s.layout.shape, worker}] = sharedEntry{e, first, last}
	}
	return e, nil
}
