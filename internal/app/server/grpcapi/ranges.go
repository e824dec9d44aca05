package grpcapi

import (
	"context"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

func (s *idServer) Range(_ context.Context, req *firnpb.RangeRequest) (*firnpb.RangeResponse, error) {
	asked := service.RangeRequest{
		Key: req.Key, Count: int(req.Count), MinCount: int(req.Count), HeedsFreshness: req.HeedsFreshness,
		Previous: service.PreviousRange{
			End:     firn.ID(req.PreviousEnd),
			Foreign: req.PreviousSpace != nil && *req.PreviousSpace != s.svc.Space(),
		},
	}
	if req.MinCount != nil {
		asked.MinCount = int(*req.MinCount)
	}
	taken, err := s.ranges.Next(asked)
	if err != nil {
		return nil, err
	}
	spec := taken.Spec
	reply := &firnpb.RangeResponse{
		First: int64(taken.First), Count: int32(taken.Count), Space: s.svc.Space(),
		Settings: &firnpb.KeySettings{
			Step: spec.Step, Start: spec.Start, Max: spec.Max,
			Period: spec.Period, Digits: int32(spec.Digits), Zone: spec.Zone, Format: spec.Format, Ordered: spec.Ordered,
		},
	}
	if taken.Perishable {
		reply.FreshForMs = new(taken.FreshFor.Milliseconds())
	}
	return reply, nil
}
