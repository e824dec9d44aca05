package store_test

import (
	"testing"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/storetest"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return new(store.Memory) })
}
