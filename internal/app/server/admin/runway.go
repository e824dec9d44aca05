package admin

import (
	"errors"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// maxStoppedNamed is how many stopped keys a status names.
const maxStoppedNamed = 10

type segmentStatus struct {
	Issued   uint64     `json:"issued,string"`
	FirstDry *keyRunway `json:"first_dry,omitempty"`

	// NeedsStore tells of ordered keys or families in use, which have no runway to speak of.
	NeedsStore bool `json:"needs_store,omitempty"`

	Stopped      []stoppedKey `json:"stopped,omitempty"`
	StoppedCount int          `json:"stopped_count,omitempty"`
}

type keyRunway struct {
	Key           string  `json:"key"`
	RunwaySeconds float64 `json:"runway_seconds"`
}

// A stoppedKey is one whose callers get errors from this server. For a family, that may hold for only some of its keys.
type stoppedKey struct {
	Key    string    `json:"key"`
	Cause  stopCause `json:"cause"`
	Family bool      `json:"family,omitempty"`
}

type stopCause string

const (
	notStopped stopCause = ""
	halted     stopCause = "halted"
	exhausted  stopCause = "exhausted"
	dry        stopCause = "dry" // it holds no IDs, and cannot reserve any
)

// sumKeys finds the keys that have stopped, and the one that its present rate would empty first.
// With cutOff, nothing can be reserved at present.
func sumKeys(summary segment.Summary, cutOff bool) *segmentStatus {
	sum := segmentStatus{Issued: summary.Issued, NeedsStore: len(summary.Families) > 0}
	for _, key := range summary.Keys {
		if key.Retired {
			continue
		}
		sum.NeedsStore = sum.NeedsStore || key.Ordered
		sum.noteStop(stoppedKey{Key: key.Name, Cause: whyStopped(key, cutOff)})
		if runway, limited := runwayOf(key); limited && (sum.FirstDry == nil || runway < sum.FirstDry.RunwaySeconds) {
			sum.FirstDry = &keyRunway{key.Name, runway}
		}
	}
	for _, family := range summary.Families {
		switch {
		case family.Halted > 0:
			sum.noteStop(stoppedKey{family.Prefix, halted, true})
		case cutOff:
			sum.noteStop(stoppedKey{family.Prefix, dry, true})
		case family.Fullness >= 1:
			sum.noteStop(stoppedKey{Key: family.Fullest, Cause: exhausted})
		}
	}
	return &sum
}

func (s *segmentStatus) noteStop(key stoppedKey) {
	if key.Cause == notStopped {
		return
	}
	if s.StoppedCount++; len(s.Stopped) < maxStoppedNamed {
		s.Stopped = append(s.Stopped, key)
	}
}

func whyStopped(key segment.Stats, cutOff bool) stopCause {
	switch {
	case key.Halted:
		return halted
	case key.Remaining > 0:
		return notStopped
	case key.Fullness >= 1 || errors.Is(key.Err, firn.ErrExhausted) && key.Fullness == 0: // only a key with no max has no fullness
		return exhausted
	case cutOff || key.Err != nil && !errors.Is(key.Err, firn.ErrExhausted) && !errors.Is(key.Err, firn.ErrHalted):
		return dry
	}
	return notStopped
}

// runwayOf does not go by the rate of an empty key, which falls to 0 just because the key gives nothing.
func runwayOf(key segment.Stats) (seconds float64, limited bool) {
	switch {
	case key.Halted || key.Ordered:
		return 0, false
	case key.Remaining == 0:
		return 0, key.Issued > 0 || key.FetchErrors > 0
	}
	return float64(key.Remaining) / key.Rate, key.Rate > 0
}
