// Package lease makes snowflake generators whose worker numbers come from a
// store, so that every replica runs the same three lines:
//
//	st, err := sqlstore.New(ctx, db)
//	gen, err := lease.New(ctx, st)
//	defer gen.Close()
//
// # What is not guaranteed
//
// IDs can repeat if the store loses a write that it acknowledged, if a running
// process is cloned with its memory, or if generators of one ID space use
// different stores or namespaces without disjoint worker ranges.
//
// A [store.Mirror] lifts the first condition: IDs can then repeat only if both of
// its stores lose the same write. With a single store, a generator that finds its
// record gone back logs an error, tells the other processes, and claims afresh.
// A newcomer may have taken its number by then.
//
// # What is
//
// Each worker number has a record whose mark, the ceiling, is the first time
// that nobody has reserved. A generator issues only for times that it has moved
// the ceiling over, by a write that the store acknowledged. The next holder
// starts at that ceiling. So a process that is paused, cut off or has a wrong
// clock cannot repeat an ID; clocks only decide how soon a number is used again.
//
// The generator keeps its ceiling a window ahead: its own age, from 5 seconds
// up to 10 minutes. It outlasts a store outage until it reaches the ceiling,
// then returns [firn.ErrUnavailable], and resumes when the store is back.
//
// Behind a mirror, an outage of either store is such an outage. A store that
// merely loses writes is repaired by the next renewal. If the loss comes in the
// middle of a renewal, the generator may move to another number, and keeps
// issuing under its old ceiling meanwhile.
package lease
