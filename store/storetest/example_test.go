package storetest_test

import (
	"testing"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/storetest"
)

// In your package, this is the body of a function TestContract(t *testing.T).
func ExampleRun() {
	var t *testing.T // the test's own

	storetest.Run(t, func(*testing.T) store.Store {
		return new(store.Memory) // a new, empty store of your kind, closed by t.Cleanup
	})
}
