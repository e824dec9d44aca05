package grpcapi

import (
	"context"
	"unsafe"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/firnpb"
)

// idBytes is an ID as a number, and encoded.
const idBytes = 8 + 9

type idServer struct {
	firnpb.UnimplementedIDServiceServer
	svc *service.Service
}

func (s *idServer) Snowflake(ctx context.Context, req *firnpb.SnowflakeRequest) (*firnpb.IDs, error) {
	if req.Count == nil || *req.Count == 1 {
		return s.oneID(s.svc.NextSnowflake())
	}
	ctx, cancel := context.WithTimeout(ctx, service.MaxWait)
	defer cancel()
	runs, hold, err := s.svc.Snowflakes(ctx, int(*req.Count), connectionOf(ctx).account, idBytes)
	callOf(ctx).hold = hold
	return s.manyIDs(batch.AppendIDs(nil, runs), err)
}

func (s *idServer) Segment(ctx context.Context, req *firnpb.SegmentRequest) (*firnpb.IDs, error) {
	count := countOr(req.Count, 1)
	key, err := s.svc.KeyFor([]byte(req.Key), count)
	if err == nil && req.GetLabels() {
		err = checkLabels(req.Key, key, count)
	}
	labelled := req.Labels == nil || *req.Labels
	if err == nil && count > 1 {
		err = holdSegment(ctx, key, count, labelled)
	}
	if err != nil {
		return nil, err
	}
	var reply *firnpb.IDs
	if count == 1 {
		reply, err = s.oneID(key.NextID())
	} else {
		reply, err = s.manyIDs(key.AppendIDs(nil, count))
	}
	if err == nil && labelled {
		addLabels(reply, key)
	}
	return reply, err
}

// holdSegment comes before the IDs are taken, so that a refusal leaves no gap.
func holdSegment(ctx context.Context, key service.Key, count int, labelled bool) error {
	if labelled {
		return holdReply(ctx, count*(idBytes+key.LabelBytes()))
	}
	return holdReply(ctx, count*idBytes)
}

func (s *idServer) oneID(id firn.ID, err error) (*firnpb.IDs, error) {
	return &firnpb.IDs{Ids: []int64{int64(id)}, Space: s.svc.Space()}, err
}

func (s *idServer) manyIDs(ids []firn.ID, err error) (*firnpb.IDs, error) {
	// A firn.ID is an int64, so the batch need not be copied.
	return &firnpb.IDs{Ids: unsafe.Slice((*int64)(unsafe.SliceData(ids)), len(ids)), Space: s.svc.Space()}, err
}

func (s *idServer) Inspect(_ context.Context, req *firnpb.InspectRequest) (*firnpb.InspectResponse, error) {
	decoded, err := s.svc.Inspect(req.Id, req.Layout)
	if err != nil {
		return nil, err
	}
	reply := &firnpb.InspectResponse{
		Id: decoded.ID, Time: decoded.Time.Format(inspect.TimeFormat), UnixMs: decoded.Time.UnixMilli(), Space: s.svc.Space(),
	}
	for _, field := range decoded.Fields {
		reply.Fields = append(reply.Fields, &firnpb.InspectResponse_Field{Name: field.Name, Value: &field.Value})
	}
	return reply, nil
}
