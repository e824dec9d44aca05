// Package presence lets the servers of a space know of each other. Each leaves a sign
// of life in a record of the store every few seconds, and any of them can read them all.
//
// No ID depends on these records. One that is lost, late or overwritten only makes a
// server look worse than it is, until its next sign.
package presence

import (
	"cmp"
	"strings"
	"time"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

const (
	// signEvery is also the longest time between two renewals of a worker.
	signEvery = 10 * time.Second

	silentAfter = 2 * signEvery
	goneAfter   = 15 * time.Minute
	forgetAfter = 24 * time.Hour
)

// A Place is a store that can hold signs, with this process's part in its space.
type Place struct {
	records.Store
	Member *space.Member
}

// A Sign is what a server says of itself.
type Sign struct {
	Version    string
	Only       string // the one kind of ID that it issues, or "" for both
	HTTP, GRPC string // where it listens, or ""
	Ready      bool
	Trouble    string // what is wrong with it, or ""
}

// The attributes of a server's record, beside stored.Owner, stored.Holder and stored.Address.
// They are stored, so they never change. The mark counts the record's writes, so that a mirror reads the later one.
const (
	seenAttr    = "seen"   // Unix ms, on the store's clock if it has one
	uptimeAttr  = "uptime" // ms
	versionAttr = "version"
	onlyAttr    = "only"
	httpAttr    = "http"
	stateAttr   = "state"
	troubleAttr = "trouble"
)

// maxTextBytes keeps the attributes under a record's 4 KiB.
const maxTextBytes = 300

// A State is how a server is doing.
type State string

// The states. A server writes the first four, and a reader works out the others.
const (
	Ready    State = "ready"
	Degraded State = "degraded" // ready, but with some trouble
	NotReady State = "not-ready"
	Stopped  State = "stopped"
	Renewing State = "renewing" // it leaves no sign, and only its workers' records tell of it
	Silent   State = "silent"   // it has died, or cannot write to the store
	Gone     State = "gone"     // silent for so long that its record may be used again
)

func (s Sign) state() State {
	switch {
	case !s.Ready:
		return NotReady
	case s.Trouble != "":
		return Degraded
	}
	return Ready
}

func (s Sign) attrs() map[string]string {
	attrs := map[string]string{stateAttr: string(s.state())}
	for name, text := range map[string]string{versionAttr: s.Version, onlyAttr: s.Only, httpAttr: s.HTTP, stored.Address: s.GRPC, troubleAttr: s.Trouble} {
		if text != "" {
			attrs[name] = storable(text)
		}
	}
	return attrs
}

// storable makes any text, such as a driver's error, fit for every store.
func storable(text string) string {
	if len(text) > maxTextBytes {
		text = text[:maxTextBytes] + "…"
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

func readSign(rec stored.Record) Sign {
	attrs, state := rec.Attrs, State(rec.Attrs[stateAttr])
	return Sign{
		Version: attrs[versionAttr], Only: attrs[onlyAttr], HTTP: attrs[httpAttr], GRPC: attrs[stored.Address],
		Ready: state == Ready || state == Degraded, Trouble: attrs[troubleAttr],
	}
}

// isSameServer reports whether two records are of processes that listen at the same addresses of one host.
func isSameServer(a, b map[string]string) bool {
	host := func(attrs map[string]string) string {
		name, _, _ := strings.Cut(attrs[stored.Holder], " pid ")
		return name
	}
	return host(a) == host(b) && a[httpAttr] == b[httpAttr] && a[stored.Address] == b[stored.Address] && cmp.Or(a[httpAttr], a[stored.Address]) != ""
}

// ageOf takes a time in the future as that far in the past: a wrong clock must not keep a dead server alive.
func ageOf(unixMs int64, now time.Time) time.Duration { return now.Sub(time.UnixMilli(unixMs)).Abs() }
