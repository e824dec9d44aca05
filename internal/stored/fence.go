package stored

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
)

// The attributes of a fence: a record in a store that its space has left.
const (
	MovedTo  = "moved"     // the store that the space is in now, for people
	MoveID   = "move"      // names the move, or the mirror that ended
	MoveDone = "move-done" // in a space's record: the other store may be in use

	wasMark   = "was-mark" // absent if there was no record
	wasPrefix = "was."     // before each attribute that the record had
)

// MaxUnusedFences is the most workers that a layout may have for a move to fence the numbers that were never used.
const MaxUnusedFences = 4096

// Fenced reports whether r is a fence.
func (r Record) Fenced() bool { return r.Attrs[MovedTo] != "" }

// Fence returns what replaces r, which may be absent, so that nobody can reserve
// from it. That includes releases that know nothing of fences: they find a key
// used up, a worker set aside, and a layout that they quote in their refusal.
func (r Record) Fence(moveID, movedTo string) Record {
	fence := Record{Name: r.Name, Mark: r.Mark, Version: r.Version, Attrs: map[string]string{MovedTo: movedTo, MoveID: moveID}}
	if r.Exists() {
		fence.Attrs[wasMark] = strconv.FormatInt(r.Mark, 10)
	}
	for name, value := range r.Attrs {
		fence.Attrs[wasPrefix+name] = value
	}
	switch _, kind := names.Split(r.Name); kind {
	case names.MetaKind:
		fence.Mark, fence.Attrs[Layout] = Format, "(this space has moved to "+movedTo+")"
	case names.WorkerKind:
		fence.Attrs[Aside], fence.Attrs[Holder] = True, "nobody: this space has moved to "+movedTo
	case names.KeyKind:
		fence.Mark = math.MaxInt64
	}
	return fence
}

// Unfenced returns the record that a fence replaced, or r itself if it is no fence.
func (r Record) Unfenced() Record {
	if !r.Fenced() {
		return r
	}
	mark, err := strconv.ParseInt(r.Attrs[wasMark], 10, 64)
	if err != nil {
		return Record{Name: r.Name}
	}
	was := Record{Name: r.Name, Mark: mark, Version: r.Version, Attrs: map[string]string{}}
	for name, value := range r.Attrs {
		if name, ok := strings.CutPrefix(name, wasPrefix); ok {
			was.Attrs[name] = value
		}
	}
	return was
}

// RefuseFence returns the error for using r, if it is a fence.
func (r Record) RefuseFence() error {
	if !r.Fenced() {
		return nil
	}
	namespace, _ := names.Split(r.Name)
	return fmt.Errorf("%w: namespace %q has moved from this store to %s; name that one as the store", firn.ErrMismatch, namespace, r.Attrs[MovedTo])
}
