package grpcapi

import (
	"math"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
)

// The client has gRPC's default limit on the size of a reply.
func TestLabelsComeWheneverTheyFit(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	st.Define(t, "short", segment.Spec{Format: "S{n}"})
	st.Define(t, "longest", segment.Spec{Format: strings.Repeat("L", 97) + "{n}", Start: math.MaxInt64 / 2})
	f := start(t, st, config.Config{Only: config.Segment})

	for _, c := range []struct {
		key    string
		count  int32
		labels *bool
		want   int
	}{
		{"short", 1, nil, 1}, {"short", 2, new(false), 0}, {"short", service.MaxCount, nil, service.MaxCount},
		{"longest", maxLabels, new(true), maxLabels}, {"longest", maxLabels + 5000, nil, 0}, {"order", 2, nil, 0},
	} {
		reply, err := f.Segment(f.ctx, &firnpb.SegmentRequest{Key: c.key, Count: &c.count, Labels: c.labels})
		if err != nil || len(reply.Ids) != int(c.count) || len(reply.Labels) != c.want {
			t.Errorf("%d of %s: got %d IDs, %d labels, %v", c.count, c.key, len(reply.GetIds()), len(reply.GetLabels()), err)
		}
	}
	tooMany := &firnpb.SegmentRequest{Key: "short", Count: new(int32(maxLabels + 1)), Labels: new(true)}
	requireStatus(t, errorOf(f.Segment(f.ctx, tooMany)), codes.InvalidArgument, "from 1 to 30000")
}
