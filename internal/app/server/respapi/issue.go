package respapi

import (
	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
)

func (s *session) incr(args [][]byte) {
	svc := s.server.svc
	request := svc.Begin(service.RESP)
	id, err := svc.NextSegment(args[0])
	if s.finish(request, err) {
		s.out.integer(int64(id))
	}
}

func (s *session) incrBy(args [][]byte) {
	svc := s.server.svc
	request := svc.Begin(service.RESP)
	var first firn.ID
	count, err := service.ParseCount(args[1])
	if err == nil {
		first, err = svc.NextRange(args[0], count)
	}
	if s.finish(request, err) {
		s.out.integer(int64(first) + int64(count-1))
	}
}

func (s *session) snowflake(args [][]byte) {
	svc := s.server.svc
	request := svc.Begin(service.RESP)
	if len(args) == 0 {
		id, err := svc.NextSnowflake()
		if s.finish(request, err) {
			s.out.bulkID(id)
		}
		return
	}
	var ids []firn.ID
	count, err := service.ParseCount(args[0])
	if err == nil {
		ids, err = svc.AppendSnowflakes(nil, count)
	}
	if s.finish(request, err) {
		s.out.array(len(ids))
		for _, id := range ids {
			s.out.bulkID(id)
		}
	}
}
