package grpcapi

import (
	"context"
	"fmt"
	"unsafe"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

// interceptIssuing checks the token of each call that issues, times it, and gives its error a status and the space.
func interceptIssuing(svc *service.Service) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
		if _, ours := info.Server.(*idServer); !ours {
			return handler(ctx, req)
		}
		request := svc.Begin(service.GRPC)
		if svc.Token.Required() && info.FullMethod != firnpb.IDService_Inspect_FullMethodName {
			err = checkToken(ctx, &svc.Token)
		}
		if err == nil {
			reply, err = handler(ctx, req)
		}
		request.End(err)
		if err != nil {
			_ = grpc.SetTrailer(ctx, metadata.Pairs(firnpb.SpaceTrailer, svc.Space())) // fails only if the call is over
			return nil, statusOf(err).Err()
		}
		return reply, nil
	}
}

func statusOf(err error) *status.Status {
	st := status.New(codes.Code(service.Classify(err).GRPCCode()), err.Error())
	if refusal := service.RefusalOf(err); refusal != (service.Refusal{}) {
		st, _ = st.WithDetails(&firnpb.Refusal{Retired: refusal.Retired, IdsLeft: refusal.IDsLeft}) // fails only for the code OK
	}
	return st
}

func checkToken(ctx context.Context, token *service.Token) error {
	var presented []byte
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		presented = service.Bearer([]byte(values[0]))
	}
	if err := token.Check(presented); err != nil {
		return fmt.Errorf("%w: send the server's token as the metadata \"authorization: Bearer TOKEN\"", err)
	}
	return nil
}

type idServer struct {
	firnpb.UnimplementedIDServiceServer
	svc *service.Service
}

func (s *idServer) Snowflake(_ context.Context, req *firnpb.SnowflakeRequest) (*firnpb.IDs, error) {
	if req.Count == nil || *req.Count == 1 {
		return s.oneID(s.svc.NextSnowflake())
	}
	return s.manyIDs(s.svc.AppendSnowflakes(nil, int(*req.Count)))
}

func (s *idServer) Segment(_ context.Context, req *firnpb.SegmentRequest) (*firnpb.IDs, error) {
	count := 1
	if req.Count != nil {
		count = int(*req.Count)
	}
	key, err := s.svc.KeyFor([]byte(req.Key), count)
	if err == nil && req.GetLabels() {
		err = checkLabels(req.Key, key, count)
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
	if err == nil && (req.Labels == nil || *req.Labels) {
		addLabels(reply, key)
	}
	return reply, err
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
