package sim

import "time"

// These runs leave a half-done write in the first store, with a higher mark than the true record in
// the second. Chance alone seldom does, and it is what the mirror's rules on owner and aside are for.
var mirrorLeftovers = scenario{name: "leases, mirrored, leftovers", run: runLeftovers, mustHit: []string{
	"mirror: former holder has the higher mark", "mirror: claim of a set-aside worker has the higher mark",
}}

func runLeftovers(w *world) {
	c := newEmptyCluster(twoStoresKeptBy(w, 1))
	c.leasable = 1

	if w.oneIn(2) {
		c.leaveRenewal()
	} else {
		c.leaveClaim()
	}
}

// copies returns both stores' records of worker 0.
func (c *cluster) copies() (first, second revision) {
	return c.site.stores[0].latest(workerPrefix + "0"), c.site.stores[1].latest(workerPrefix + "0")
}

// leaveRenewal cuts a holder off in the middle of a renewal. The first store
// loses that write, and gets it back once another process has taken the worker.
func (c *cluster) leaveRenewal() {
	w, first, second := c.world, c.site.stores[0], c.site.stores[1]
	former := c.addRole(1, noWorker)
	c.load(time.Second / 2)
	w.runFor(w.between(3*time.Second, 4*time.Second))
	h, before, restore := former.holder, w.now(), func() {}
	second.atNextWrite = func() {
		second.links[h.process] = link{cutUntil: time.Hour}
		restore = first.backup()
		first.goBackTo(before)
	}
	former.host.jump(w.between(0, 30*time.Second)) // so that it asks for a far ceiling
	c.addRole(1, noWorker)
	w.runFor(w.between(6*time.Second, 10*time.Second))

	restore()
	if a, b := c.copies(); a.Mark > b.Mark && a.Attrs["owner"] != b.Attrs["owner"] {
		h.note("mirror: former holder has the higher mark")
	}
	clear(second.links)
	w.runFor(4 * time.Second)
}

// leaveClaim lets a process that reads from a lagging replica claim a set-aside worker in the first store, which has lost it.
func (c *cluster) leaveClaim() {
	w, first, second := c.world, c.site.stores[0], c.site.stores[1]
	c.spare = 1
	c.setAside()
	w.runFor(time.Second)
	first.goBackTo(pick(w, 0, beforeTheRun-1))

	claimant := &role{host: &host{world: w}, width: 1, maxWindow: time.Minute}
	c.roles = append(c.roles, claimant)
	c.start(claimant)
	c.load(time.Second / 2)
	second.links[claimant.holder.process] = link{staleUntil: w.now() + w.between(0, time.Second), staleAsOf: second.latest(workerPrefix+"0").at - 1}
	w.runFor(time.Second)
	if a, b := c.copies(); a.Mark > b.Mark && b.Attrs["aside"] != "" {
		w.note(nil, "mirror: claim of a set-aside worker has the higher mark")
	}
	w.runFor(w.between(6*time.Second, 12*time.Second))
}
