package service

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func TestAFloodOfNewKeysIsToldToRetryAndIsNotRemembered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, config.Segment, new(store.Memory), nil)
		if err := s.keys.Define(t.Context(), "tenant:", segment.Spec{Family: true}); err != nil {
			t.Fatal(err)
		}
		ranges := s.Ranges()
		refusals := 0
		for tenant := range maxLastEnds + 100 {
			req := RangeRequest{Key: fmt.Sprint("tenant:", tenant), Count: 1, MinCount: 1}
			got, err := ranges.Next(req)
			if Classify(err) == Unavailable && strings.Contains(err.Error(), "keys a second") {
				refusals++
				time.Sleep(time.Second)
				got, err = ranges.Next(req)
			}
			if err != nil || got.First != 1 {
				t.Fatalf("%s: got %+v, %v", req.Key, got, err)
			}
		}
		if refusals == 0 || len(ranges.lastEnd) > maxLastEnds {
			t.Errorf("%d calls were refused, and %d ranges are remembered", refusals, len(ranges.lastEnd))
		}
	})
}
