package store_test

import (
	"testing"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
)

// The constant is spelled out, so that the documentation shows its value.
func TestMaxNameBytesIsTheLimitEnforced(t *testing.T) {
	if store.MaxNameBytes != names.MaxRecordBytes {
		t.Errorf("MaxNameBytes is %d, but names are checked against %d", store.MaxNameBytes, names.MaxRecordBytes)
	}
}
