package admin

import (
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
)

// spaceHealth is the part of the status that tells of the space and its stores.
type spaceHealth struct {
	Loss       *loss         `json:"loss,omitempty"`
	Refusal    string        `json:"refusal,omitempty"`
	HalfMirror bool          `json:"half_mirror,omitempty"`
	Mirror     *mirrorStatus `json:"mirror,omitempty"`
}

type loss struct {
	Sign    string `json:"sign"`
	FoundAt string `json:"found_at"`

	// A recovery must be given the same two settings as the server.
	MaxWindow    string `json:"max_window,omitempty"`
	SegmentTable string `json:"segment_table,omitempty"`
}

type mirrorStatus struct {
	InSync   bool           `json:"in_sync"`
	Error    string         `json:"error,omitempty"`
	Repaired uint64         `json:"repaired"`
	Stores   [2]mirrorStore `json:"stores"`
}

type mirrorStore struct {
	Name   string `json:"name"`
	Losses uint64 `json:"losses"`
}

func describeHealth(health stores.Health, cfg *config.Config) spaceHealth {
	described := spaceHealth{Refusal: errorText(health.Refusal), HalfMirror: health.HalfMirror}
	if health.Loss.Cause != "" {
		described.Loss = &loss{Sign: health.Loss.Cause, FoundAt: formatTime(health.Loss.At), SegmentTable: cfg.SegmentTable}
		if cfg.MaxWindow != 0 {
			described.Loss.MaxWindow = cfg.MaxWindow.String()
		}
	}
	if m := health.Mirror; m != nil {
		described.Mirror = &mirrorStatus{
			InSync: m.InSync, Error: errorText(m.Err), Repaired: m.Repaired,
			Stores: [2]mirrorStore{{m.Stores[0], m.Losses[0]}, {m.Stores[1], m.Losses[1]}},
		}
	}
	return described
}
