package presence

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A Census is what the stores say of a namespace's processes.
type Census struct {
	Servers  []Server          // those that need attention first
	Renewals map[int64]Renewal // by worker, for those that have not been released
}

// A Server is a process that leaves signs of life, or one that only holds workers.
type Server struct {
	Sign
	Holder  string // its host and process
	State   State
	Workers []int64
	Age     time.Duration // of its last sign of life
	Uptime  time.Duration // at that sign

	token string
}

// Signs reports whether the process leaves signs of life. Earlier releases and programs that use the library do not.
func (s Server) Signs() bool { return s.token != "" }

// A Renewal is the last write of a worker's holder.
type Renewal struct {
	Holder string
	Age    time.Duration
	Silent bool // the holder should have renewed since

	process process
	lapsed  bool // it was seen to stand still past its ceiling, which no wrong clock can explain
}

// A process is known by the same two texts in its sign and in its workers' records.
type process struct{ name, address string }

// dropDoubles keeps each server's latest sign. A store that went back can hold an earlier one in another record.
func (c *Census) dropDoubles() {
	slices.SortFunc(c.Servers, func(a, b Server) int { return cmp.Or(cmp.Compare(a.token, b.token), cmp.Compare(a.Age, b.Age)) })
	c.Servers = slices.CompactFunc(c.Servers, func(a, b Server) bool { return a.token == b.token })
}

// judge gives each server its state and its workers, and adds the processes that only hold workers.
func (c *Census) judge() {
	held := map[process][]int64{}
	for _, worker := range slices.Sorted(maps.Keys(c.Renewals)) {
		holder := c.Renewals[worker].process
		held[holder] = append(held[holder], worker)
	}
	unsigned := maps.Clone(held)
	for i := range c.Servers {
		s := &c.Servers[i]
		if s.State != Stopped && s.Only != "segment" {
			s.Workers = held[process{s.Holder, s.GRPC}]
		}
		delete(unsigned, process{s.Holder, s.GRPC})
		s.State = c.stateOf(*s)
	}
	for holder, workers := range unsigned {
		if s := c.describeHolder(holder, workers); s.Age <= goneAfter {
			c.Servers = append(c.Servers, s)
		}
	}
	c.dropReplaced()
}

// stateOf believes what a server said of itself only while it shows life.
func (c *Census) stateOf(s Server) State {
	// A young server's ceilings are only seconds ahead, so they show its death before its sign does.
	hasLapsed := len(s.Workers) > 0 && !slices.ContainsFunc(s.Workers, func(worker int64) bool { return !c.Renewals[worker].lapsed })
	switch {
	case s.State == Stopped:
		return Stopped
	case s.Age > goneAfter:
		return Gone
	case s.Age > silentAfter || s.Ready && hasLapsed:
		return Silent
	}
	return s.state()
}

func (c *Census) describeHolder(holder process, workers []int64) Server {
	latest := c.Renewals[slices.MinFunc(workers, func(a, b int64) int { return cmp.Compare(c.Renewals[a].Age, c.Renewals[b].Age) })]
	s := Server{Sign: Sign{GRPC: holder.address}, Holder: holder.name, State: Renewing, Workers: workers, Age: latest.Age}
	if latest.Silent {
		s.State = Silent
	}
	return s
}

// dropReplaced leaves out the dead holder of a worker once another process lives at its address.
func (c *Census) dropReplaced() {
	lives := map[string]bool{}
	for _, s := range c.Servers {
		if s.GRPC != "" && s.State != Silent && s.State != Gone && s.State != Stopped {
			lives[s.GRPC] = true
		}
	}
	c.Servers = slices.DeleteFunc(c.Servers, func(s Server) bool { return !s.Signs() && s.State == Silent && lives[s.GRPC] })
}

func (c *Census) sort() {
	order := []State{Silent, NotReady, Degraded, Ready, Renewing, Gone, Stopped}
	slices.SortFunc(c.Servers, func(a, b Server) int {
		return cmp.Or(slices.Index(order, a.State)-slices.Index(order, b.State), cmp.Compare(a.Holder, b.Holder), cmp.Compare(a.GRPC, b.GRPC), cmp.Compare(a.token, b.token))
	})
}
