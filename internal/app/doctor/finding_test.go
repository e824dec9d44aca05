package doctor

import (
	"fmt"
	"testing"
)

func FuzzSplitAdviceLeavesAQuotedNameWhole(f *testing.F) {
	for _, name := range []string{"order", "a; b", `a"; b`, `a\`, `\"; "`, "订单; \x00"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		want := fmt.Sprintf("key %q is full", name)
		if message, fix := splitAdvice(want+"; raise it; or not", ""); message != want || fix != "raise it; or not" {
			t.Errorf("got %q and %q", message, fix)
		}
		if message, fix := splitAdvice(want, "ask"); message != want || fix != "ask" {
			t.Errorf("with no advice, got %q and %q", message, fix)
		}
	})
}
