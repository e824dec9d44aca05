package e2e

import (
	"slices"

	"github.com/firn/firn/store"
)

// What a server logs about lost writes.
const (
	logLoss       = "the store has lost writes, so IDs may have been repeated"
	logHalted     = "key is halted"
	logMirrorLoss = "one store of the mirror has lost or missed writes"
)

// The keys of a victim, by the server that reserves them in the writes that are lost.
var (
	sharedKeys  = numberedKeys("shared", 15)
	stayerKeys  = numberedKeys("stayer", 15)
	lateKeys    = numberedKeys("late", 15)
	killedKeys  = numberedKeys("killed", 15)
	busyKeys    = slices.Concat(lateKeys, killedKeys, stayerKeys, sharedKeys) // every server is asked for these after the loss
	dormantKeys = numberedKeys("dormant", 4)                                  // the killed server's, and not asked for again
	victimsKeys = slices.Concat(busyKeys, dormantKeys)
)

// A victim is a site whose store, or one of whose two, loses writes.
type victim struct {
	*site
	losing  store.Store
	stopped bool // no server is running when the writes are lost

	canary     *canary
	lostWrites int64 // at least
}

// suffer takes loaded sites through a mishap. At each, one server stays up and one is
// killed just before the loss. A third starts so late that its claims are lost too.
// It returns at once after the loss, with those that live asking for each other's keys.
func suffer(m mishap, victims ...*victim) {
	for _, v := range victims {
		v.serve(sharedKeys)
		v.serve(sharedKeys)
	}
	for _, v := range victims {
		v.awaitService()
	}

	m.begin()
	for _, v := range victims {
		v.canary = plantCanary(v.t, v.losing)
		v.ever[0].askFor(sharedKeys, stayerKeys)
		v.ever[1].askFor(sharedKeys, killedKeys, dormantKeys)
		v.serve(slices.Concat(sharedKeys, lateKeys), "--width", "4") // so a newcomer is likely to pick one of its workers
	}
	for _, v := range victims {
		v.awaitService()
		v.lostWrites = v.canary.laterWrites(victimsKeys)
	}
	for _, v := range victims {
		for i, b := range v.ever {
			if i == 1 || v.stopped {
				b.kill()
			}
		}
	}

	m.strike()
	for _, v := range victims {
		for _, b := range v.running() {
			b.askFor(busyKeys)
		}
	}
}

// restartAndAdd starts the killed server again, and one more.
func (v *victim) restartAndAdd() {
	v.serve(busyKeys)
	v.serve(busyKeys)
}
