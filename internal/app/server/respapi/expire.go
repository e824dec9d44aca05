package respapi

import (
	"bytes"
	"strconv"

	"github.com/firn/firn/internal/app/access"
)

// No key ever expires, since it would start again and repeat its IDs. But the usual recipe
// for daily numbers follows INCR with EXPIRE, only to tidy up. So these commands change
// nothing, and answer as Redis does for a key that has no expiry.

// expire reads key time [NX|XX|GT|LT]..., in any unit of time.
func (s *session) expire(args [][]byte) {
	var nx, xx, gt, lt bool
	for _, option := range args[2:] {
		switch {
		case is(option, "NX"):
			nx = true
		case is(option, "XX"):
			xx = true
		case is(option, "GT"):
			gt = true
		case is(option, "LT"):
			lt = true
		default:
			s.out.errorf("ERR", "Unsupported option %s", bytes.ToValidUTF8(option[:min(len(option), 40)], nil))
			return
		}
	}
	_, notNumber := strconv.ParseInt(string(args[1]), 10, 64)
	switch {
	case nx && (xx || gt || lt):
		s.out.errorf("ERR", "NX and XX, GT or LT options at the same time are not compatible")
	case gt && lt:
		s.out.errorf("ERR", "GT and LT options at the same time are not compatible")
	case notNumber != nil:
		s.out.errorf("ERR", "value is not an integer or out of range")
	case xx || gt:
		s.answerByKey(args[0], 0, 0)
	default:
		s.answerByKey(args[0], 1, 0)
	}
}

func (s *session) ttl(args [][]byte)     { s.answerByKey(args[0], -1, -2) }
func (s *session) persist(args [][]byte) { s.answerByKey(args[0], 0, 0) }

func (s *session) answerByKey(name []byte, ifPresent, ifAbsent int64) {
	switch present, ok := s.hasKey(name); {
	case present:
		s.out.integer(ifPresent)
	case ok:
		s.out.integer(ifAbsent)
	}
}

func (s *session) exists(names [][]byte) {
	var count int64
	for _, name := range names {
		present, ok := s.hasKey(name)
		if !ok {
			return
		}
		if present {
			count++
		}
	}
	s.out.integer(count)
}

// hasKey writes the reply if it cannot tell.
func (s *session) hasKey(name []byte) (present, ok bool) {
	err := s.begin(access.Want{Key: name}, 0, nil)
	if err == nil {
		present, err = s.server.svc.HasKey(name)
	}
	if err != nil {
		return false, s.finish(explainKey(name, err))
	}
	return present, true
}
