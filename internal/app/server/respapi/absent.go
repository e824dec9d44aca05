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
	{
		[]string{"EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "SCRIPT", "FCALL", "FUNCTION", "WATCH"},
		"Firn runs no scripts and watches no keys; INCR alone is safe, and needs no EXPIRE. Keep locks and rate limits in Redis",
	},
	{[]string{"HINCRBY", "HINCRBYFLOAT", "INCRBYFLOAT"}, "a key is one whole number; use INCR, on a key of a family for each field"},
}

// adviceFor returns what to tell a client that has sent an unknown command.
func adviceFor(command []byte) string {
	for _, group := range absent {
		if slices.ContainsFunc(group.names, func(name string) bool { return is(command, name) }) {
			return group.advice
		}
	}
	return "Firn only issues IDs, with INCR, INCRBY and SNOWFLAKE"
}
