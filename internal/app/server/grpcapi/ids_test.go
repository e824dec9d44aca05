package grpcapi

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
)

func TestIssue(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{})
	var snowflakes, segments []int64
	for _, count := range []*int32{nil, new(int32(1)), new(int32(3)), new(int32(service.MaxCount))} {
		reply, err := f.Snowflake(f.ctx, &firnpb.SnowflakeRequest{Count: count})
		rpctest.Must(t, err)
		snowflakes = append(snowflakes, reply.Ids...)
		reply, err = f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order", Count: count})
		rpctest.Must(t, err)
		segments = append(segments, reply.Ids...)
	}
	const total = 5 + service.MaxCount
	for _, ids := range [][]int64{snowflakes, segments} {
		if len(ids) != total || !slices.IsSorted(ids) || len(slices.Compact(ids)) != total {
			t.Fatalf("got %d IDs, want %d that rise", len(ids), total)
		}
	}
	whole, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: "order", Count: service.MaxRange})
	if err != nil || whole.First != total+1 || whole.Count != service.MaxRange {
		t.Fatalf("got range %v, %v", whole, err)
	}
	next, err := f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"})
	if err != nil || next.Ids[0] != whole.First+service.MaxRange {
		t.Fatalf("after range %v came %v, %v", whole, next, err)
	}
}

func TestRangesRiseAcrossServers(t *testing.T) {
	st := rpctest.NewStore(t)
	servers := []*fixture{start(t, st, config.Config{}), start(t, st, config.Config{})}
	var end int64
	for i := range 10 {
		f := servers[i%2]
		r, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: "order", Count: 5, PreviousEnd: end})
		if err != nil || r.First < end {
			t.Fatalf("after %d came %v, %v", end, r, err)
		}
		end = r.First + 5
	}
	r, err := servers[0].Range(t.Context(), &firnpb.RangeRequest{Key: "order", Count: 5, PreviousEnd: math.MaxInt64})
	if err != nil || r.First != end {
		t.Errorf("a wild previous_end gave %v, %v; want the mark, %d", r, err, end)
	}
}

func TestOnlyARisingRangeLiesAboveLaterIDs(t *testing.T) {
	st := rpctest.NewStore(t)
	low, high := start(t, st, config.Config{}), start(t, st, config.Config{})
	take := func(f *fixture, previousEnd int64) int64 {
		r, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: "order", Count: 1, PreviousEnd: previousEnd})
		rpctest.Must(t, err)
		return r.First
	}
	first, elsewhere := take(low, 0), take(high, 0)
	rising := take(low, elsewhere+1)
	next, err := low.svc.NextSegment([]byte("order"))
	rpctest.Must(t, err)
	if got := []int64{first, int64(next), take(low, 0), elsewhere, rising}; !slices.IsSorted(got) || len(slices.Compact(got)) != 5 {
		t.Errorf("want the server's own IDs to rise and to stay in use below the other's, got %v", got)
	}
}

func TestPreviousEndProvesALossOnlyInItsOwnSpace(t *testing.T) {
	for name, c := range map[string]struct {
		space func(own string) *string
		want  codes.Code
	}{
		"its own":      {func(own string) *string { return &own }, codes.FailedPrecondition},
		"not said":     {func(string) *string { return nil }, codes.FailedPrecondition},
		"another":      {func(string) *string { return new("other") }, codes.OK},
		"with no name": {func(string) *string { return new("") }, codes.OK},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, rpctest.NewStore(t), config.Config{})
			request := &firnpb.RangeRequest{Key: "order", Count: 5, PreviousEnd: 50_000, PreviousSpace: c.space(f.svc.Space())}
			requireStatus(t, errorOf(f.Range(f.ctx, request)), c.want, "")
			keys, err := f.svc.Keys()
			rpctest.Must(t, err)
			if halted := c.want != codes.OK; keys[0].Halted != halted || (f.svc.Health().Loss.Cause != "") != halted {
				t.Errorf("the key is %+v, and the health %+v", keys[0], f.svc.Health())
			}
		})
	}
}

func TestHeldRangesAreGivenOutWhileTheStoreIsAway(t *testing.T) {
	st := rpctest.NewStore(t)
	low, high := start(t, st, config.Config{Only: config.Segment}), start(t, st, config.Config{Only: config.Segment})
	var end int64
	take := func(f *fixture) {
		t.Helper()
		r, err := f.Range(f.ctx, &firnpb.RangeRequest{Key: "order", Count: 5, PreviousEnd: end})
		if err != nil || r.First < end {
			t.Fatalf("after %d came %v, %v", end, r, err)
		}
		end = r.First + 5
	}
	take(low)
	// This server has IDs but has given no range, so it will want to check the caller's.
	rpctest.Must(t, errorOf(high.svc.NextSegment([]byte("order"))))
	st.Away.Store(true)
	take(low)
	take(high)
	take(high)
}

func TestRepliesAndErrorsNameTheSpace(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{})
	named := func(reply interface{ GetSpace() string }, err error) string {
		rpctest.Must(t, err)
		return reply.GetSpace()
	}
	var trailer metadata.MD
	requireStatus(t, errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "nope"}, grpc.Trailer(&trailer))), codes.NotFound, "")
	for i, got := range []string{
		named(f.Snowflake(f.ctx, &firnpb.SnowflakeRequest{})),
		named(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order", Count: new(int32(2000))})),
		named(f.Range(f.ctx, &firnpb.RangeRequest{Key: "order", Count: 1})),
		named(f.Inspect(f.ctx, &firnpb.InspectRequest{Id: 1})),
		strings.Join(trailer.Get("firn-space"), " "),
	} {
		if got == "" || got != f.svc.Space() {
			t.Errorf("call %d names %q, want %q", i, got, f.svc.Space())
		}
	}
}

func TestInspect(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{})
	for layout, want := range map[string]string{
		"": "2020-01-01T00:00:01.000Z 1577836801000 region=0 worker=1 sequence=7",
		"time:41,node:10,sequence:12,epoch=2024-01-01,tick=1ms": "2024-01-01T00:00:01.000Z 1704067201000 node=1 sequence=7",
	} {
		reply, err := f.Inspect(f.ctx, &firnpb.InspectRequest{Id: 1000<<22 | 1<<12 | 7, Layout: layout})
		rpctest.Must(t, err)
		got := fmt.Sprint(reply.Time, " ", reply.UnixMs)
		for _, field := range reply.Fields {
			got += fmt.Sprintf(" %s=%d", field.Name, *field.Value)
		}
		if got != want {
			t.Errorf("layout %q: got %s, want %s", layout, got, want)
		}
	}
}

func TestStatusCodes(t *testing.T) {
	st := rpctest.NewStore(t)
	st.CreateKey(t, "last", math.MaxInt64-1)
	f := start(t, st, config.Config{})
	segment := func(key string, count int32) error {
		return errorOf(f.Segment(f.ctx, &firnpb.SegmentRequest{Key: key, Count: &count}))
	}
	// More than a connection has permits for, so a refusal that kept its permit would show.
	for range maxLargeReplies + 1 {
		for _, count := range []int32{0, -1, service.MaxCount + 1, math.MaxInt32} {
			requireStatus(t, segment("order", count), codes.InvalidArgument, "1 to 100000,")
			requireStatus(t, errorOf(f.Snowflake(f.ctx, &firnpb.SnowflakeRequest{Count: &count})), codes.InvalidArgument, "1 to 100000,")
		}
	}
	for _, count := range []int32{0, service.MaxRange + 1} {
		requireStatus(t, errorOf(f.Range(f.ctx, &firnpb.RangeRequest{Key: "order", Count: count})), codes.InvalidArgument, "1 to 100000000,")
	}
	requireStatus(t, segment("", 1), codes.InvalidArgument, "key")
	requireStatus(t, segment("nope", 1), codes.NotFound, "firn keys create")
	requireStatus(t, segment("last", 2), codes.OutOfRange, "2^63")
	requireStatus(t, segment(strings.Repeat("k", maxRequestBytes), 1), codes.ResourceExhausted, "4096")
	requireStatus(t, errorOf(f.Inspect(f.ctx, &firnpb.InspectRequest{Layout: "nope"})), codes.InvalidArgument, "nope")
	padded := metadata.AppendToOutgoingContext(f.ctx, "padding", strings.Repeat("x", maxHeaderBytes))
	requireStatus(t, errorOf(f.Segment(padded, &firnpb.SegmentRequest{Key: "order"})), codes.Internal, "16384")
	if reply, err := f.Segment(f.ctx, &firnpb.SegmentRequest{Key: "order"}); err != nil || reply.Ids[0] != 1 {
		t.Errorf("refused calls used up IDs: got %v, %v", reply, err)
	}
	rpctest.Must(t, f.svc.Close())
	requireStatus(t, segment("order", 1), codes.Unavailable, "closed")

	f = start(t, st, config.Config{Only: config.Snowflake})
	requireStatus(t, segment("order", 1), codes.Unimplemented, "switched off")
}

func TestToken(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{Token: "s3cret"})
	for authorization, want := range map[string]codes.Code{
		"": codes.Unauthenticated, "s3cret": codes.Unauthenticated, "Bearer s3cre": codes.Unauthenticated,
		"Bearer s3cret": codes.OK, "bearer s3cret": codes.OK,
	} {
		ctx := f.ctx
		if authorization != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", authorization)
		}
		requireStatus(t, errorOf(f.Snowflake(ctx, &firnpb.SnowflakeRequest{})), want, "")
		requireStatus(t, errorOf(f.Segment(ctx, &firnpb.SegmentRequest{Key: "order"})), want, "")
		requireStatus(t, errorOf(f.Range(ctx, &firnpb.RangeRequest{Key: "order", Count: 1})), want, "")
		requireStatus(t, errorOf(f.Inspect(ctx, &firnpb.InspectRequest{Id: 1})), codes.OK, "")
	}
}
