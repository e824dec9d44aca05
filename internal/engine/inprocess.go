package engine

import "sync"

// inProcess counts the engines of this process that issue for each worker. A
// generator without a store takes its number unasked, and a lease may hold the same.
var inProcess = struct {
	sync.Mutex
	users map[workerUse]int
}{users: map[workerUse]int{}}

type workerUse struct {
	shape  Shape
	worker int64
	leased bool
}

// countUse reports whether an engine of the other kind has the worker too. Engines on a test's clock stand apart.
func (e *Engine) countUse(worker int64, change int) (clash bool) {
	if !e.realClock() {
		return false
	}
	inProcess.Lock()
	defer inProcess.Unlock()
	use := workerUse{e.shape, worker, e.leased}
	if inProcess.users[use] += change; inProcess.users[use] == 0 {
		delete(inProcess.users, use)
	}
	return inProcess.users[workerUse{e.shape, worker, !e.leased}] > 0
}

// ClashWarning is what to log when [Engine.Grant] reports a clash.
const ClashWarning = "this process has both a lease and a generator without a store on one worker number, and they repeat each other's IDs; " +
	"use only the lease, or keep it off that number with lease.WithWorkers"
