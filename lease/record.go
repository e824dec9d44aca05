package lease

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// A record is what the store says of one worker. Version 0 means never used.
type record struct {
	worker    int64
	version   int64
	ceilingMs int64
	floorMs   int64 // of the last holder; math.MaxInt64 if the record does not say

	owner, holder, address string
	renewedMs              int64
	slowWindowMs           int64 // a pinned holder's window, if its store is too slow for the shortest
	pinned, aside          bool
}

func decodeRecord(worker int64, r store.Record) record {
	floorMs, err := strconv.ParseInt(r.Attrs[stored.Floor], 10, 64)
	if err != nil {
		floorMs = math.MaxInt64
	}
	return record{
		worker: worker, version: r.Version, ceilingMs: r.Mark, floorMs: floorMs,
		owner: r.Attrs[stored.Owner], holder: r.Attrs[stored.Holder], address: r.Attrs[stored.Address],
		renewedMs: stored.Record(r).Number(stored.Renewed), pinned: r.Attrs[stored.Pinned] != "", aside: r.Attrs[stored.Aside] != "",
		slowWindowMs: stored.Record(r).Number(stored.Window),
	}
}

func (r record) attrs() map[string]string {
	attrs := map[string]string{stored.Holder: r.holder}
	if r.owner != "" {
		attrs[stored.Owner], attrs[stored.Renewed] = r.owner, strconv.FormatInt(r.renewedMs, 10)
	}
	if r.owner != "" && r.slowWindowMs != 0 {
		attrs[stored.Window] = strconv.FormatInt(r.slowWindowMs, 10)
	}
	if r.address != "" {
		attrs[stored.Address] = r.address
	}
	if r.pinned {
		attrs[stored.Pinned] = stored.True
	}
	if r.aside {
		attrs[stored.Aside] = stored.True
	} else {
		attrs[stored.Floor] = strconv.FormatInt(r.floorMs, 10)
	}
	return attrs
}

// describe says why the number cannot be had.
func (r record) describe() string {
	switch {
	case r.aside:
		return fmt.Sprintf("%d is set aside for %q", r.worker, r.holder)
	case r.pinned:
		return fmt.Sprintf("%d is pinned by %q", r.worker, r.holder)
	}
	return fmt.Sprintf("%d is held by %q until %s", r.worker, r.holder, formatMs(r.ceilingMs))
}

func formatMs(unixMs int64) string { return time.UnixMilli(unixMs).UTC().Format(time.RFC3339) }
