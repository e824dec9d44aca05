// Package firn holds what every Firn generator shares: the [ID] type, the
// [Source] interface and the errors that callers can match.
//
// The generators live in their own packages:
//
//   - lease: time-ordered IDs, with worker numbers taken from a store. Start here.
//   - snowflake: the same IDs without a store, when you assign worker numbers yourself.
//   - segment: a counter per business key.
//   - client: IDs from Firn servers.
//
// Uniqueness rests on three assumptions. The store, or else its mirror (see
// store.Mirror), keeps each write that it acknowledged. A running process is never
// cloned with its memory. All generators of one ID space share one store and
// namespace, or have disjoint worker ranges.
package firn
