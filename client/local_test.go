package client

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/segment"
)

const roundTrip = 5 * time.Millisecond

// A rangeStub stands in for the connection, which cannot run on fake time.
type rangeStub struct {
	firnpb.IDServiceClient
	settings *firnpb.KeySettings

	mu    sync.Mutex
	mark  int64
	spoil func(*firnpb.RangeRequest, *firnpb.RangeResponse) // the next reply
}

func (s *rangeStub) Range(_ context.Context, req *firnpb.RangeRequest, _ ...grpc.CallOption) (*firnpb.RangeResponse, error) {
	defer time.Sleep(roundTrip)
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := &firnpb.RangeResponse{First: s.mark, Count: req.Count, Space: "ours", Settings: s.settings}
	if s.settings.Ordered {
		reply.Count = req.GetMinCount()
	}
	if s.mark += int64(reply.Count); s.spoil != nil {
		s.spoil(req, reply)
		s.spoil = nil
	}
	return reply, nil
}

// issuedUpTo returns the end of all ranges that have been asked for.
func (s *rangeStub) issuedUpTo() firn.ID {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return firn.ID(s.mark)
}

func withLocalKey(t *testing.T, settings *firnpb.KeySettings, test func(*testing.T, *Client, *segment.Key, *rangeStub)) {
	synctest.Test(t, func(t *testing.T) {
		c, err := New([]string{"localhost"}, WithLogger(slog.New(slog.DiscardHandler)))
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		stub := &rangeStub{settings: settings, mark: 1}
		c.stub = stub
		key, _ := c.LocalKey("order")
		test(t, c, key, stub)
	})
}

func mustTake(t *testing.T, source firn.Source, n int) []firn.ID {
	t.Helper()
	ids, err := source.AppendIDs(t.Context(), nil, n)
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestASteadyLocalKeyWaitsOnlyForItsFirstRange(t *testing.T) {
	for _, step := range []int64{10, 1000} {
		withLocalKey(t, &firnpb.KeySettings{Step: step}, func(t *testing.T, _ *Client, key *segment.Key, _ *rangeStub) {
			mustTake(t, key, 1)
			began := time.Now()
			for range 30_000 {
				time.Sleep(time.Millisecond)
				mustTake(t, key, 1)
			}
			if waited := time.Since(began) - 30*time.Second; waited != 0 {
				t.Errorf("with step %d, calls waited for %v", step, waited)
			}
		})
	}
}

func TestALocalKeyUsesNothingOfABadRange(t *testing.T) {
	type (
		request = *firnpb.RangeRequest
		reply   = *firnpb.RangeResponse
	)
	for name, spoil := range map[string]func(request, reply){
		"empty":                 func(_ request, r reply) { r.Count = 0 },
		"a count below 0":       func(_ request, r reply) { r.Count = -5 },
		"fewer than are needed": func(q request, r reply) { r.Count = q.GetMinCount() - 1 },
		"more than were asked":  func(_ request, r reply) { r.Count++ },
		"ID 0":                  func(_ request, r reply) { r.First = 0 },
		"past 2^63":             func(_ request, r reply) { r.First = math.MaxInt64 - 2 },
		"overlaps the last":     func(_ request, r reply) { r.First-- },
	} {
		withLocalKey(t, &firnpb.KeySettings{Step: 1000}, func(t *testing.T, c *Client, key *segment.Key, stub *rangeStub) {
			mustTake(t, key, 1)
			c.DropHeld()
			var badEnd firn.ID
			stub.spoil = func(q request, r reply) {
				badEnd = firn.ID(stub.mark)
				spoil(q, r)
			}
			if ids := mustTake(t, key, 10); ids[0] != badEnd {
				t.Errorf("%s: got %d, want the next range, from %d", name, ids, badEnd)
			}
		})
	}
}

func TestDropHeldForgetsALocalKeysRangeOnItsWay(t *testing.T) {
	withLocalKey(t, &firnpb.KeySettings{Step: 1000}, func(t *testing.T, c *Client, key *segment.Key, stub *rangeStub) {
		mustTake(t, key, 1)
		mustTake(t, key, 500)
		c.DropHeld()
		time.Sleep(time.Minute)
		if held, end := key.Stats().Remaining, stub.issuedUpTo(); held != 0 || end <= 1001 || mustTake(t, key, 1)[0] != end {
			t.Errorf("the key holds %d of the IDs up to %d", held, end)
		}
	})
	withLocalKey(t, &firnpb.KeySettings{Ordered: true}, func(t *testing.T, c *Client, key *segment.Key, _ *rangeStub) {
		mustTake(t, key, 1)
		time.AfterFunc(roundTrip/2, c.DropHeld)
		if ids := mustTake(t, key, 2); ids[0] != 4 {
			t.Errorf("a call that waited through the drop got %d", ids)
		}
	})
}

func FuzzRunsRise(f *testing.F) {
	f.Add(int64(1), int32(3), int64(2), int64(6), int32(1), int64(1))
	f.Add(int64(1), int32(3), int64(2), int64(5), int32(1), int64(1))
	f.Add(int64(1), int32(1), int64(1), int64(math.MaxInt64), int32(2), int64(1))
	f.Add(int64(5), int32(5), int64(1<<62), int64(9), int32(1), int64(1))
	f.Fuzz(func(t *testing.T, first int64, count int32, stride, first2 int64, count2 int32, stride2 int64) {
		const most = 100
		runs := readRuns(&firnpb.RunsResponse{Runs: []*firnpb.Run{{First: first, Count: count, Stride: stride}, {First: first2, Count: count2, Stride: stride2}}}).runs
		var ids []int64
		valid := true
		for _, run := range runs {
			valid = valid && run.Count > 0 && run.Stride > 0 && len(ids)+run.Count <= most
			for i, id := 0, int64(run.First); valid && i < run.Count; i, id = i+1, id+run.Stride {
				valid = id > 0 && (len(ids) == 0 || id > ids[len(ids)-1])
				ids = append(ids, id)
			}
		}
		if err := checkRuns(runs, 1, most); valid != (err == nil) {
			t.Errorf("%+v: got %v", runs, err)
		}
		listed := []int64{first, stride, first2, stride2}
		rises := first > 0 && stride > first && first2 > stride && stride2 > first2
		if err := checkRuns(readIDs(&firnpb.IDs{Ids: listed}).runs, 4, 4); rises != (err == nil) {
			t.Errorf("%d: got %v", listed, err)
		}
	})
}
