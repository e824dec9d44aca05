// Package segment hands out IDs from a counter for each business key: 1, 2, 3
// for "order", and again for "invoice".
//
// A store holds each key's mark, the first ID that nobody has reserved. A
// process moves the mark up by compare-and-swap and, once the store has
// acknowledged the write, issues that range from memory. It reserves the next
// range early, and sizes ranges to last about ten minutes, so callers seldom
// wait for the store and ride out its outages.
//
// As long as the store loses no acknowledged write, a key never repeats an ID,
// however many processes share it. The IDs that one [Allocator] issues for a
// key strictly rise. They are not gapless, since what a process holds when it
// ends is never issued, and the IDs of several processes interleave.
//
// Keys are created on purpose, with [Allocator.Create], so that an emptied
// store cannot restart a counter at 1. [Allocator.Define] creates the other kinds
// that a [Spec] describes: dated, ordered, bounded, labelled, and families.
//
// # Lost writes
//
// With a [store.Mirror], no ID repeats and no key halts while either of its
// stores keeps its writes.
//
// With a single store, a lost reservation can be granted again, and its IDs
// repeat. So a process looks for its ranges in the store: every two seconds
// while it is in use, and shortly before it starts on a prefetched range. If
// one is missing it drops what it holds, and halts the key for everyone until an
// operator has run `firn store recover`. A loss goes unseen if the holder of the
// range has ended, or if 32 other processes had reserved from the key since.
package segment
