// Package client takes IDs from Firn servers over gRPC.
//
// [New] takes the servers' addresses and [Discover] finds them in their store.
// A [Client] is a source of snowflake IDs, and gives a source for each segment
// key. Calls go to the ready servers in turn, and one that meets a dead server
// is repeated on another. A repeated call can leave a gap, never a duplicate.
//
// [Client.LocalSnowflake] and [Client.LocalKey] fetch IDs ahead of need, and issue them from memory.
//
// IDs are unique only within one ID space. [WithSpace] refuses servers of any
// other, and a client from [Discover] keeps to the space of its store.
//
// Errors match those of package firn with [errors.Is], and keep their gRPC status.
package client
