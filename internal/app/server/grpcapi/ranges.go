package grpcapi

import (
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/segment"
)

func (s *idServer) Range(_ context.Context, req *firnpb.RangeRequest) (*firnpb.RangeResponse, error) {
	taken, err := s.svc.Ranges().Next(service.RangeRequest{
		Key: req.Key, Count: int(req.Count), MinCount: countOr(req.MinCount, req.Count), HeedsFreshness: req.HeedsFreshness,
		Previous: service.PreviousRange{
			End:     firn.ID(req.PreviousEnd),
			Foreign: req.PreviousSpace != nil && *req.PreviousSpace != s.svc.Space(),
		},
	})
	if err != nil {
		return nil, err
	}
	return &firnpb.RangeResponse{
		First: int64(taken.First), Count: int32(taken.Count), Space: s.svc.Space(), FreshForMs: taken.FreshForMs(), Settings: settingsOf(taken.Spec),
	}, nil
}

func (s *idServer) Runs(ctx context.Context, req *firnpb.RunsRequest) (*firnpb.RunsResponse, error) {
	if req.Key == nil {
		return s.snowflakeRuns(ctx, req)
	}
	taken, err := s.Range(ctx, &firnpb.RangeRequest{
		Key: *req.Key, Count: req.Count, MinCount: req.MinCount, PreviousEnd: req.PreviousEnd, PreviousSpace: req.PreviousSpace, HeedsFreshness: true,
	})
	if err != nil {
		return nil, err
	}
	return &firnpb.RunsResponse{
		Runs: []*firnpb.Run{{First: taken.First, Count: taken.Count, Stride: 1}}, Space: taken.Space, FreshForMs: taken.FreshForMs, Settings: taken.Settings,
	}, nil
}

func (s *idServer) snowflakeRuns(ctx context.Context, req *firnpb.RunsRequest) (*firnpb.RunsResponse, error) {
	if req.PreviousEnd != 0 {
		return nil, fmt.Errorf("%w: previous_end needs a key", firn.ErrInvalid)
	}
	ctx, cancel := context.WithTimeout(ctx, service.MaxWait)
	defer cancel()
	runs, err := s.svc.SnowflakeRunsWithin(ctx, int(req.Count), countOr(req.MinCount, req.Count))
	if err == nil {
		err = holdReply(ctx, len(runs)*service.RunBytes)
	}
	if err != nil {
		return nil, err
	}
	reply := &firnpb.RunsResponse{Space: s.svc.Space()}
	for _, run := range runs {
		reply.Runs = append(reply.Runs, &firnpb.Run{First: int64(run.First), Count: int32(run.Count), Stride: run.Stride})
	}
	return reply, nil
}

func settingsOf(spec segment.Spec) *firnpb.KeySettings {
	return &firnpb.KeySettings{
		Step: spec.Step, Start: spec.Start, Max: spec.Max,
		Period: spec.Period, Digits: int32(spec.Digits), Zone: spec.Zone, Format: spec.Format, Ordered: spec.Ordered,
	}
}
