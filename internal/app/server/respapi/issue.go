package respapi

import (
	"bytes"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/service"
)

func (s *session) incr(args [][]byte) { s.increment(args[0], 1, nil) }

func (s *session) incrBy(args [][]byte) {
	count, err := service.ParseCount(args[1])
	s.increment(args[0], count, err)
}

// increment answers with the last of count IDs, unless the count could not be read.
func (s *session) increment(name []byte, count int, err error) {
	request, err := s.begin(access.Want{Key: name}, count, err)
	var first firn.ID
	if err == nil {
		first, err = s.take(name, count)
	}
	if s.finish(request, err) {
		s.out.integer(int64(first) + int64(count-1))
	}
}

func (s *session) take(name []byte, count int) (firn.ID, error) {
	if first, found, err := s.shares.next(name, count); found {
		return first, err
	}
	key, err := s.server.svc.Key(name)
	switch {
	case err != nil:
		return 0, explainKey(name, err)
	case key.IsOrdered():
		return s.takeOrdered(key, name, count)
	case count == 1:
		return key.NextID()
	}
	return key.NextRange(count)
}

// explainKey adds advice for a key in Java's serialized form, which is what RedisTemplate sends by default.
func explainKey(name []byte, err error) error {
	if bytes.HasPrefix(name, []byte("\xac\xed")) {
		return fmt.Errorf("%w; this one is a serialized Java object: use StringRedisTemplate, or a StringRedisSerializer for keys", err)
	}
	return err
}

func (s *session) snowflake(args [][]byte) {
	svc := s.server.svc
	if len(args) == 0 {
		var id firn.ID
		request, err := s.begin(access.Want{Snowflake: true}, 1, nil)
		if err == nil {
			id, err = svc.NextSnowflake()
		}
		if s.finish(request, err) {
			s.out.bulkID(id)
		}
		return
	}
	var ids []firn.ID
	count, err := service.ParseCount(args[0])
	request, err := s.begin(access.Want{Snowflake: true}, count, err)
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
