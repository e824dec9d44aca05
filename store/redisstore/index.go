package redisstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
)

// indexKey is a sorted set of the hash's names, in the hash's slot of a cluster. Without it,
// listing a few workers would scan a million keys.
//
// Older releases and narrow accounts add records without it, and Redis may evict it. So it is
// used only while it has as many names as the hash. That suffices, since no record is deleted.
const indexKey = "{" + hashKey + "}:names"

const (
	// indexedFrom is the size of the smallest hash that gets an index, for the scripts.
	indexedFrom = "1000"

	// denialLife keeps an account without the right from filling Redis's log of refusals.
	denialLife = time.Minute
)

var errNoIndex = errors.New("the index is not complete")

// indexNewName is the part of swap for a record that is new.
const indexNewName = `
local size = redis.call('HLEN', KEYS[1])
if size > ` + indexedFrom + ` then
  redis.call('ZADD', KEYS[2], 0, ARGV[1])
elseif size == ` + indexedFrom + ` then
  redis.call('UNLINK', KEYS[2])
  for _, name in ipairs(redis.call('HKEYS', KEYS[1])) do redis.call('ZADD', KEYS[2], 0, name) end
end`

// readRange takes two bounds and a count, and returns names and values in turn, or nil if the index is not complete.
var readRange = redis.NewScript(`
if redis.call('HLEN', KEYS[1]) ~= redis.call('ZCARD', KEYS[2]) then return false end
local found = {}
for _, name in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])) do
  local value = redis.call('HGET', KEYS[1], name)
  if not value then redis.call('UNLINK', KEYS[2]) return false end
  found[#found+1] = name
  found[#found+1] = value
end
return found`)

// mend takes a scan's cursor and count, indexes those names, and returns the next cursor, or 0 if there is no more to do.
var mend = redis.NewScript(`
local size, indexed = redis.call('HLEN', KEYS[1]), redis.call('ZCARD', KEYS[2])
if size == indexed or size < ` + indexedFrom + ` then return '0' end
if size < indexed then redis.call('UNLINK', KEYS[2]) end
local scan = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', ARGV[2])
for i = 1, #scan[2], 2 do redis.call('ZADD', KEYS[2], 0, scan[2][i]) end
return scan[1]`)

func (s *Store) mayIndex() bool {
	denied := s.deniedAt.Load()
	return denied == nil || time.Since(*denied) > denialLife
}

// noteIfDenied reports whether the account may not run a script on the index. The script has then not begun.
func (s *Store) noteIfDenied(err error) bool {
	denied := redis.HasErrorPrefix(err, "NOPERM")
	if denied {
		s.deniedAt.Store(new(time.Now()))
	}
	return denied
}

// readSpan returns the first records of a span, or errNoIndex.
func (s *Store) readSpan(ctx context.Context, span backend.Span, limit int) (found []store.Record, _ error) {
	from, to := "["+span.From, "("+span.To
	if span.To == "" {
		to = "+"
	}
	for {
		count := min(limit-len(found), fieldsPerCall)
		pairs, err := readRange.Run(ctx, s.client, []string{hashKey, indexKey}, from, to, count).StringSlice()
		if _, answered := errors.AsType[redis.Error](err); answered { // a scan meets any trouble that is not the index's
			s.noteIfDenied(err)
			err = errNoIndex
		}
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(pairs, 2) {
			rec, err := backend.Decode(pair[0], []byte(pair[1]), 0)
			if err != nil {
				return nil, err
			}
			found, from = append(found, rec), "("+rec.Name
		}
		if len(pairs) < 2*count || len(found) == limit {
			return found, nil
		}
	}
}

// mendIndex adds missing names for a while, from where it last stopped, and reports whether it got to the end.
func (s *Store) mendIndex(ctx context.Context) bool {
	for began := time.Now(); s.mayIndex() && time.Since(began) < backend.PageTime; {
		next, err := mend.Run(ctx, s.client, []string{hashKey, indexKey}, s.mendFrom.Load(), fieldsPerCall).Uint64()
		if err != nil {
			return false
		}
		if s.mendFrom.Store(next); next == 0 {
			return true
		}
	}
	return false
}
