package grpcapi

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

func TestRuns(t *testing.T) {
	f := start(t, rpctest.NewStore(t), config.Config{Width: 16})
	flakes, err := f.Runs(f.ctx, &firnpb.RunsRequest{Count: 1_000_000})
	rpctest.Must(t, err)
	var total, last int64
	for _, run := range flakes.Runs {
		if run.First <= last {
			t.Fatalf("%v starts below %d", run, last)
		}
		total, last = total+int64(run.Count), run.First+int64(run.Count-1)*run.Stride
	}
	if total != 1_000_000 || flakes.Space != f.svc.Space() || flakes.FreshForMs != nil || flakes.Settings != nil {
		t.Errorf("got %d IDs in %v", total, flakes)
	}

	f.store.Define(t, "invoice", segment.Spec{Ordered: true, Start: 7})
	ordered, err := f.Runs(f.ctx, &firnpb.RunsRequest{Key: new("invoice"), Count: 1000, MinCount: new(int32(2))})
	rpctest.Must(t, err)
	if run := ordered.Runs[0]; run.First != 7 || run.Count != 2 || run.Stride != 1 || ordered.FreshForMs == nil || !ordered.Settings.Ordered {
		t.Errorf("got %v", ordered)
	}

	for _, bad := range []*firnpb.RunsRequest{{}, {Key: new(""), Count: 1}, {Count: 1, PreviousEnd: 5}, {Count: 1, MinCount: new(int32(0))}} {
		if reply, err := f.Runs(f.ctx, bad); status.Code(err) != codes.InvalidArgument {
			t.Errorf("%v gave %v, %v", bad, reply, err)
		}
	}
}

func TestInfo(t *testing.T) {
	st := rpctest.NewStore(t)
	st.Define(t, "seat", segment.Spec{Format: "S{n}", Max: 9})
	f := start(t, st, config.Config{})
	info, err := f.Info(f.ctx, &firnpb.InfoRequest{Key: new("seat")})
	rpctest.Must(t, err)
	layout, err := snowflake.ParseLayout(info.Layout.Spec)
	rpctest.Must(t, err)
	if !info.Ready || info.Space != f.svc.Space() || info.Settings.Format != "S{n}" || layout != snowflake.DefaultLayout() ||
		info.Layout.EpochMs != layout.Epoch().UnixMilli() || info.Layout.TickMs != 1 || info.Layout.Fields[3].Bits != 12 {
		t.Errorf("got %v", info)
	}
	if key, _ := st.Keys(t).Describe(t.Context(), "seat"); key.Next != 1 {
		t.Errorf("the call used IDs up to %d", key.Next)
	}

	segments := start(t, st, config.Config{Only: config.Segment})
	segments.svc.Drain()
	if info, err := segments.Info(f.ctx, new(firnpb.InfoRequest)); err != nil || info.Ready || info.Layout != nil || info.Settings != nil {
		t.Errorf("a draining server without snowflake IDs gave %v, %v", info, err)
	}
	guarded := start(t, st, config.Config{Token: "secret"})
	_, infoErr := guarded.Info(f.ctx, new(firnpb.InfoRequest))
	_, runsErr := guarded.Runs(f.ctx, &firnpb.RunsRequest{Count: 1})
	if status.Code(infoErr) != codes.Unauthenticated || status.Code(runsErr) != codes.Unauthenticated {
		t.Errorf("without the token: %v and %v", infoErr, runsErr)
	}
}
