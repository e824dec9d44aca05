package grpcapi

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

// interceptIssuing admits each call that issues, times it, and gives its error a status and the space.
func interceptIssuing(svc *service.Service) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
		request := svc.Begin(service.GRPC)
		if svc.Token.Required() && info.FullMethod != firnpb.IDService_Inspect_FullMethodName {
			request.Caller, err = checkToken(ctx, svc.Token)
		}
		if err == nil {
			err = admit(&request, req)
		}
		if err == nil {
			reply, err = handler(ctx, req)
			noteGiven(&request, reply)
		}
		request.End(err)
		if err != nil {
			_ = grpc.SetTrailer(ctx, metadata.Pairs(firnpb.SpaceTrailer, svc.Space())) // fails only if the call is over
			return nil, statusOf(err).Err()
		}
		return reply, nil
	}
}

func checkToken(ctx context.Context, guard *access.Guard) (*access.Caller, error) {
	var presented []byte
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		presented = access.Bearer([]byte(values[0]))
	}
	caller, err := guard.Check(presented)
	if err != nil {
		return nil, fmt.Errorf("%w: send the server's token as the metadata \"authorization: Bearer TOKEN\"", err)
	}
	return caller, nil
}

// admit asks for what a call wants, and lowers its count to what it may have.
func admit(request *service.Request, req any) (err error) {
	ask := func(key *string, least, most int) int32 {
		want := access.Want{Snowflake: key == nil, Least: least, Most: most}
		if key != nil {
			want.Key = []byte(*key)
		}
		most, err = request.Admit(want)
		return int32(most)
	}
	switch req := req.(type) {
	case *firnpb.SnowflakeRequest:
		ask(nil, countOr(req.Count, 1), countOr(req.Count, 1))
	case *firnpb.SegmentRequest:
		ask(&req.Key, countOr(req.Count, 1), countOr(req.Count, 1))
	case *firnpb.RangeRequest:
		req.Count = ask(&req.Key, countOr(req.MinCount, req.Count), int(req.Count))
	case *firnpb.RunsRequest:
		req.Count = ask(req.Key, countOr(req.MinCount, req.Count), int(req.Count))
	case *firnpb.InfoRequest:
		if req.Key != nil {
			ask(req.Key, 0, 0)
		}
	}
	return err
}

// noteGiven counts the IDs of a reply that may have fewer than were admitted.
func noteGiven(request *service.Request, reply any) {
	switch reply := reply.(type) {
	case *firnpb.RangeResponse:
		request.Gave(int(reply.GetCount()))
	case *firnpb.RunsResponse:
		n := 0
		for _, run := range reply.GetRuns() {
			n += int(run.Count)
		}
		request.Gave(n)
	}
}

func countOr(given *int32, absent int32) int {
	if given != nil {
		return int(*given)
	}
	return int(absent)
}

func statusOf(err error) *status.Status {
	st := status.New(codes.Code(service.Classify(err).GRPCCode()), err.Error())
	if refusal := service.RefusalOf(err); refusal != (service.Refusal{}) {
		st, _ = st.WithDetails(&firnpb.Refusal{Retired: refusal.Retired, IdsLeft: refusal.IDsLeft}) // fails only for the code OK
	}
	return st
}
