package grpcapi

import (
	"context"

	"github.com/firn/firn/internal/firnpb"
)

func (s *idServer) Info(_ context.Context, req *firnpb.InfoRequest) (*firnpb.InfoResponse, error) {
	reply := &firnpb.InfoResponse{Space: s.svc.Space(), Ready: s.svc.Ready() == nil}
	if req.Key != nil {
		key, err := s.svc.Key([]byte(*req.Key))
		if err != nil {
			return nil, err
		}
		reply.Settings = settingsOf(key.Spec())
	}
	if s.svc.IssuesSnowflakes() {
		layout := s.svc.Layout()
		reply.Layout = &firnpb.Layout{Spec: layout.Spec(), EpochMs: layout.Epoch().UnixMilli(), TickMs: layout.Tick().Milliseconds()}
		for _, field := range layout.Fields() {
			reply.Layout.Fields = append(reply.Layout.Fields, &firnpb.Layout_Field{Name: field.Name, Bits: int32(field.Bits)})
		}
	}
	return reply, nil
}
