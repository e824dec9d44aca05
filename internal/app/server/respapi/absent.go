package respapi

import "slices"

// absent says why Firn lacks the commands that recipes for counters use, and what replaces them.
var absent = []struct {
	names  []string
	advice string
}{
	{
		[]string{"GET", "MGET", "GETEX"},
		"a key has no current value, since servers hold ranges of it; take IDs with INCR, and see its mark with `firn keys show`",
	},
	{
		[]string{"SET", "SETNX", "SETEX", "PSETEX", "MSET", "MSETNX", "GETSET", "GETDEL", "DEL", "UNLINK", "RENAME", "FLUSHDB", "FLUSHALL"},
		"a key is never set or reset, since it would repeat IDs; send only INCR (in Spring, opsForValue().increment in place of " +
			"RedisAtomicLong). Start a key with `firn keys create --start`; for numbers that restart, use --period or --family",
	},
	{[]string{"DECR", "DECRBY"}, "an ID is never given back; keep stock and other counts in Redis"},
	{[]string{"WATCH"}, "no key has a value to watch; INCR alone is safe"},
	{[]string{"HINCRBY", "HINCRBYFLOAT", "INCRBYFLOAT"}, "a key is one whole number; use INCR, on a key of a family for each field"},
}

var scripting = []string{"EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "SCRIPT", "FCALL", "FCALL_RO", "FUNCTION"}

// refuse answers a command that Firn does not have.
func (s *session) refuse(command []byte) {
	isCommand := func(name string) bool { return is(command, name) }
	// Redisson takes "unknown command" for the lack of EVALSHA_RO alone, and sends the script again for ever.
	if slices.ContainsFunc(scripting, isCommand) {
		s.out.errorf("ERR", "Firn runs no scripts, so it has no %q: INCR alone is safe, and needs no EXPIRE; keep locks and rate limits in Redis", command)
		return
	}
	advice := "Firn only issues IDs, with INCR, INCRBY and SNOWFLAKE"
	for _, group := range absent {
		if slices.ContainsFunc(group.names, isCommand) {
			advice = group.advice
		}
	}
	s.out.errorf("ERR", "unknown command %.40q: %s", command, advice)
}
