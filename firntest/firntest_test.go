package firntest_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/firntest"
	"github.com/firn/firn/internal/testing/vectors"
	"github.com/firn/firn/segment"
)

func wantIDs(t *testing.T, source firn.Source, want ...firn.ID) {
	t.Helper()
	first, err := source.NextID(t.Context())
	ids, restErr := source.AppendIDs(t.Context(), []firn.ID{first}, len(want)-1)
	if !slices.Equal(ids, want) || err != nil || restErr != nil {
		t.Errorf("got %v (errors %v and %v), want %v", ids, err, restErr, want)
	}
}

func wantFailure(t *testing.T, source firn.Source, n int, want error) {
	t.Helper()
	if ids, err := source.AppendIDs(t.Context(), []firn.ID{7}, n); !errors.Is(err, want) || !slices.Equal(ids, []firn.ID{7}) {
		t.Errorf("%d IDs: got %v, %v, want %v", n, ids, err, want)
	}
}

func define(t *testing.T, fake *firntest.Fake, name string, spec segment.Spec) {
	t.Helper()
	if err := fake.Define(name, spec); err != nil {
		t.Fatal(err)
	}
}

func TestVectors(t *testing.T) {
	want := vectors.Read(t).Fake
	for range 2 {
		fake := firntest.New()
		wantIDs(t, fake, want.Snowflake[0])
		wantIDs(t, fake.LocalSnowflake(), want.Snowflake[1:]...)
		wantIDs(t, fake.Key("order"), want.Key...)
		wantIDs(t, fake.Key("eu/订单"), want.Key...)
		wantIDs(t, fake.Key("order"), 4)
	}
}

func TestKeysKeepToTheirSettings(t *testing.T) {
	const daily = "A-{yyyy}{mm}{dd}-{n}"
	for want, spec := range map[string]segment.Spec{
		"INV001":            {Format: "INV{n:3}", Ordered: true},
		"INV2026":           {Format: "INV{n}", Start: 2026},
		"A-20250101-000001": {Format: daily, Period: "day", Zone: "Pacific/Honolulu"},
		"A-20261225-000123": {Format: daily, Period: "day", Zone: "Pacific/Kiritimati", Start: 20261225000123},
		"202402/07":         {Format: "{yyyy}{mm}/{n}", Period: "Month", Digits: 2, Start: 20240207},
	} {
		fake := firntest.New()
		define(t, fake, "order", spec)
		id, label, err := fake.NextLabel(t.Context(), "order")
		if again, _ := fake.Label(t.Context(), "order", id); label != want || again != want {
			t.Errorf("got %q, %q and %v, want %q", label, again, err, want)
		}
		wantIDs(t, fake.Key("order"), id+1)
	}
}

func TestAFamilysKeysCountApartUpToItsMax(t *testing.T) {
	fake := firntest.New()
	define(t, fake, "seat:", segment.Spec{Family: true, Start: 10, Max: 12})
	wantIDs(t, fake.Key("seat:a"), 10)
	wantIDs(t, fake.Key("seat:ab"), 10, 11)
	wantFailure(t, fake.Key("seat:a"), 3, firn.ErrExhausted)
	wantIDs(t, fake.Key("seat:a"), 11, 12)
	wantFailure(t, fake.Key("seat:a"), 1, firn.ErrExhausted)
	wantFailure(t, fake.Key("seat:"), 1, firn.ErrInvalid)
}

func TestWhatAServerRefusesIsRefused(t *testing.T) {
	fake := firntest.New()
	wantFailure(t, fake, -1, firn.ErrInvalid)
	wantFailure(t, fake.Key("order"), firn.MaxBatch+1, firn.ErrInvalid)
	wantFailure(t, fake.Key(""), 1, firn.ErrInvalid)
	_, _, unlabelled := fake.NextLabel(t.Context(), "order")
	for _, err := range []error{
		unlabelled, fake.Define("a\n", segment.Spec{}), fake.Define("order", segment.Spec{Format: "no number"}),
		fake.Define("order", segment.Spec{Period: "day", Start: 5}), fake.Define("order", segment.Spec{Start: -1}),
	} {
		if !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
	wantIDs(t, fake.Key("order"), 1)
}

func TestFailuresUseNoID(t *testing.T) {
	fake := firntest.New()
	fake.Fail(firn.ErrUnavailable)
	wantFailure(t, fake, 1, firn.ErrUnavailable)
	wantFailure(t, fake.Key("order"), 5, firn.ErrUnavailable)
	if _, err := fake.Layout(t.Context()); !errors.Is(err, firn.ErrUnavailable) {
		t.Errorf("Layout gave %v", err)
	}
	fake.Fail(nil)
	wantIDs(t, fake, vectors.Read(t).Fake.Snowflake...)
	wantIDs(t, fake.Key("order"), 1)
	fake.Close()
	wantFailure(t, fake, 1, firn.ErrClosed)
}

func TestGoroutinesInBubblesShareAFake(t *testing.T) {
	const bubbles, goroutines, calls = 2, 8, 100
	fake := firntest.New() // made outside the bubbles, and never closed
	define(t, fake, "daily", segment.Spec{Period: "day"})
	var snowflakes, dated [bubbles * goroutines * calls]firn.ID
	for bubble := range bubbles {
		synctest.Test(t, func(t *testing.T) {
			var wg sync.WaitGroup
			for g := range goroutines {
				wg.Go(func() {
					for call := range calls {
						i := (bubble*goroutines+g)*calls + call
						snowflakes[i], _ = fake.NextID(t.Context())
						dated[i], _ = fake.Key("daily").NextID(t.Context())
						time.Sleep(time.Hour)
					}
				})
			}
			wg.Wait()
		})
	}
	slices.Sort(snowflakes[:])
	slices.Sort(dated[:])
	layout, _ := fake.Layout(context.Background())
	for i, id := range snowflakes {
		if at := layout.Decode(uint64(id)).Time; !at.Equal(time.Date(2025, 1, 1, 0, 0, 0, i*1e6, time.UTC)) || dated[i] != 20250101000001+firn.ID(i) {
			t.Fatalf("number %d is of %s, and the key gave %d", i, at, dated[i])
		}
	}
}
