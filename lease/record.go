package lease

import (
	"fmt"
	"strconv"
	"time"

	"github.com/firn/firn/store"
)

// The attributes of a worker record. They are stored, so they never change.
const (
	attrOwner   = "owner"   // the holder's random token; absent once released
	attrHolder  = "holder"  // who that is, for people
	attrAddress = "address" // where it serves gRPC
	attrRenewed = "renewed" // its wall clock at the last write, Unix ms
	attrPinned  = "pinned"  // "true" if the last holder was pinned
	attrAside   = "aside"   // "true" if the number is out of leasing for good
)

// A record is what the store says of one worker. Version 0 means never used.
type record struct {
	worker    int64
	version   int64
	ceilingMs int64

	owner, holder, address string
	renewedMs              int64
	pinned, aside          bool
}

func decodeRecord(worker int64, r store.Record) record {
	renewedMs, _ := strconv.ParseInt(r.Attrs[attrRenewed], 10, 64) // for display only; absent is 0
	return record{
		worker: worker, version: r.Version, ceilingMs: r.Mark,
		owner: r.Attrs[attrOwner], holder: r.Attrs[attrHolder], address: r.Attrs[attrAddress],
		renewedMs: renewedMs, pinned: r.Attrs[attrPinned] != "", aside: r.Attrs[attrAside] != "",
	}
}

func (r record) attrs() map[string]string {
	attrs := map[string]string{attrHolder: r.holder}
	if r.owner != "" {
		attrs[attrOwner], attrs[attrRenewed] = r.owner, strconv.FormatInt(r.renewedMs, 10)
	}
	if r.address != "" {
		attrs[attrAddress] = r.address
	}
	if r.pinned {
		attrs[attrPinned] = "true"
	}
	if r.aside {
		attrs[attrAside] = "true"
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
