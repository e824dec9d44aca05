package respapi

import (
	"bytes"
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/batch"
)

const bulkIDBytes = len("$19\r\n9223372036854775807\r\n")

func (s *session) incr(args [][]byte) { s.increment(args[0], 1, nil) }

func (s *session) incrBy(args [][]byte) {
	count, err := service.ParseCount(args[1])
	s.increment(args[0], count, err)
}

// increment answers with the last of count IDs, unless the count could not be read.
func (s *session) increment(name []byte, count int, err error) {
	err = s.begin(access.Want{Key: name}, count, err)
	var first firn.ID
	if err == nil {
		deadline := s.patience.deadline(s.server.svc)
		if first, err = s.take(deadline, name, count); err != nil {
			s.patience.noteFailure(deadline, err)
		}
	}
	if s.finish(err) {
		s.out.integer(int64(first) + int64(count-1))
	}
}

func (s *session) take(deadline context.Context, name []byte, count int) (firn.ID, error) {
	if first, found, err := s.shares.next(name, count); found {
		return first, err
	}
	key, err := s.server.svc.KeyWithin(deadline, name)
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
		err := s.begin(access.Want{Snowflake: true}, 1, nil)
		if err == nil {
			id, err = svc.NextSnowflake()
		}
		if s.finish(err) {
			s.out.bulkID(id)
		}
		return
	}
	var (
		runs []batch.Run
		hold *admission.Hold
	)
	count, err := service.ParseCount(args[0])
	err = s.begin(access.Want{Snowflake: true}, count, err)
	if err == nil { // the reply is written piece by piece, but the kernel may come to hold all of it
		runs, hold, err = svc.Snowflakes(svc.Deadline(), count, s.account, bulkIDBytes)
	}
	if !s.finish(err) {
		return
	}
	hold.Ready()
	defer hold.Release()
	s.out.array(count)
	for _, run := range runs {
		for i := 0; i < run.Count && s.writeErr == nil; i++ {
			s.out.bulkID(run.First + firn.ID(int64(i)*run.Stride))
		}
	}
}
