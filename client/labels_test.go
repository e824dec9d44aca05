package client_test

import (
	"fmt"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
)

func TestLabels(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	st.Define(t, "invoice", segment.Spec{Format: "INV-{n:5}"})
	c := connect(t, []string{startServer(t, st, config.Config{Only: config.Segment}).addr})

	if id, label, err := c.NextLabel(t.Context(), "invoice"); id != 1 || label != "INV-00001" || err != nil {
		t.Errorf("got %d, %q, %v", id, label, err)
	}
	const severalCalls = 10_001
	ids, labels, err := c.NextLabels(t.Context(), "invoice", severalCalls)
	if err != nil || len(ids) != severalCalls || len(labels) != severalCalls {
		t.Fatalf("got %d IDs, %d labels, %v", len(ids), len(labels), err)
	}
	for i, id := range ids {
		if labels[i] != fmt.Sprintf("INV-%05d", id) {
			t.Fatalf("ID %d has the label %q", id, labels[i])
		}
	}

	_, _, err = c.NextLabel(t.Context(), "order")
	requireError(t, err, firn.ErrInvalid, "has no format")
	if id, err := c.Key("order").NextID(t.Context()); id != 1 || err != nil {
		t.Errorf("after a refused call: got %d, %v", id, err)
	}
}
