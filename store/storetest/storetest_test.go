package storetest_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/storetest"
)

// flawed is a store with one of the mistakes that the suite is there to find.
type flawed struct {
	store.Memory
	flaw string
}

func (f *flawed) Put(ctx context.Context, rec store.Record) (int64, error) {
	switch f.flaw {
	case "ignores the version":
		for {
			current, _ := f.Get(ctx, rec.Name)
			rec.Version = current.Version
			if version, err := f.Memory.Put(ctx, rec); err == nil {
				return version, nil
			}
		}
	case "has 32-bit versions":
		rec.Version = int64(int32(rec.Version))
	case "rounds marks":
		rec.Mark = int64(float64(rec.Mark))
	case "folds case":
		rec.Name = strings.ToLower(rec.Name)
	case "drops attributes":
		rec.Attrs = nil
	case "ignores the context":
		ctx = context.WithoutCancel(ctx)
	}
	return f.Memory.Put(ctx, rec)
}

func (f *flawed) List(ctx context.Context, prefix string) ([]store.Record, error) {
	found, err := f.Memory.List(ctx, prefix)
	if f.flaw == "lists backwards" {
		slices.Reverse(found)
	}
	return found, err
}

func (f *flawed) Page(ctx context.Context, q store.Query) ([]store.Record, string, error) {
	switch f.flaw {
	case "skips nothing":
		q.Skip = nil
	case "trusts a cursor":
		if q.Cursor != "" {
			q.Prefix = ""
		}
	}
	return f.Memory.Page(ctx, q)
}

// The suite fails its *testing.T, so each flaw is tried in a process of its own.
func TestSuiteFindsFlaws(t *testing.T) {
	if flaw := os.Getenv("FIRNTEST_FLAW"); flaw != "" {
		storetest.Run(t, func(*testing.T) store.Store { return &flawed{flaw: flaw} })
		return
	}
	for check, flaw := range map[string]string{
		"OneWinner":    "ignores the version",
		"Conflicts":    "has 32-bit versions",
		"Marks":        "rounds marks",
		"Names":        "folds case",
		"Attrs":        "drops attributes",
		"EndedContext": "ignores the context",
		"Pages":        "skips nothing",
		"Cursors":      "trusts a cursor",
		"Prefixes":     "lists backwards",
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSuiteFindsFlaws$/^"+check+"$")
		cmd.Env = append(os.Environ(), "FIRNTEST_FLAW="+flaw)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "--- FAIL: TestSuiteFindsFlaws/"+check) {
			t.Errorf("%s passed a store that %s:\n%s", check, flaw, out)
		}
	}
}
