package segment

import (
	"testing"

	"github.com/firn/firn/internal/ledger"
)

// The exported constants are spelled out, so that the documentation shows their values.
func TestLimitsAreTheLedgers(t *testing.T) {
	if DefaultStep != ledger.DefaultStep || MaxRange != ledger.MaxRange {
		t.Errorf("DefaultStep and MaxRange are %d and %d here, but %d and %d in package ledger",
			DefaultStep, MaxRange, ledger.DefaultStep, ledger.MaxRange)
	}
}
