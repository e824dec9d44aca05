//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A measured is one line of JSON from a benchmark in another language: a comparison, or else an observation.
type measured struct {
	Path    string    `json:"path"`
	Peer    string    `json:"peer"`
	FirnNs  []float64 `json:"firn_ns"` // one for each round
	PeerNs  []float64 `json:"peer_ns"`
	AtLeast float64   `json:"at_least"`

	What   string `json:"what"`
	Value  string `json:"value"`
	Target string `json:"target"`
}

// addMeasured takes the lines of a program's output that start with a brace.
func (l *lab) addMeasured(output string) {
	before := len(l.results) + len(l.observations)
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "{") {
			continue
		}
		var m measured
		check(json.Unmarshal([]byte(line), &m))
		if m.What != "" {
			l.observe(m.What, m.Target, "%s", m.Value)
			continue
		}
		l.results = append(l.results, comparison{
			path: m.Path, firn: finished("Firn", m.FirnNs), peer: finished(m.Peer, m.PeerNs), atLeast: m.AtLeast,
		}.result())
	}
	if len(l.results)+len(l.observations) == before {
		panic(fmt.Sprintf("no figures in: %s", output))
	}
}

// finished returns a contender whose rounds are over.
func finished(name string, roundsNs []float64) *contender {
	c := &contender{name: name}
	for _, ns := range roundsNs {
		c.samples = append(c.samples, sample{ns: ns, allocs: -1})
	}
	return c
}
