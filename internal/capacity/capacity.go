// Package capacity asks a store whether it has room for keys that callers create by using them.
package capacity

import "context"

// A Limited store works well only up to some number of records.
type Limited interface {
	// CheckRoom returns an error that wraps firn.ErrExhausted if the store has reached that number.
	CheckRoom(ctx context.Context) error
}

// Check is [Limited.CheckRoom] for any store.
func Check(ctx context.Context, store any) error {
	if limited, ok := store.(Limited); ok {
		return limited.CheckRoom(ctx)
	}
	return nil
}

// MaxRecords returns the number of a single store that is [Limited], or else 0.
func MaxRecords(store any) int {
	if limited, ok := store.(interface{ MaxRecords() int }); ok {
		return limited.MaxRecords()
	}
	return 0
}
