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
// store cannot restart a counter at 1. A process that finds one of its
// ranges missing from the store halts the key for everyone, until an operator has
// run `firn store recover`. With a [store.Mirror], the loss of one store's writes
// repeats no ID and halts no key.
package segment
