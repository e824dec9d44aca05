// Package redisstore keeps Firn's records in one Redis hash, firn:marks. From
// 1,000 records on it also keeps their names in order, in {firn:marks}:names, if the
// account may. It touches no other key. Each call takes at most 5 seconds.
//
// Redis as it is usually set up forgets acknowledged writes in a crash, so
// [New] checks its settings.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
)

const hashKey = names.RedisHash

// A Store is a [store.Store], a [store.Pager] and a [store.Clock] on Redis.
type Store struct {
	client          redis.UniversalClient
	log             durability.Log
	allowLostWrites bool

	large    atomic.Bool               // the hash has been too large for one scan
	deniedAt atomic.Pointer[time.Time] // when Redis last refused this account the index
	mendFrom atomic.Uint64             // where the scan that completes the index goes on
}

// An Option changes how [New] works.
type Option func(*Store)

// AllowLostWrites turns [ErrNotDurable] into a warning. If Redis then loses a
// write, IDs can repeat.
func AllowLostWrites() Option {
	return func(s *Store) { s.allowLostWrites = true }
}

// Mirrored says that the store is one of the two of a mirror. It implies
// [AllowLostWrites], and the warnings are logged at debug level.
func Mirrored() Option {
	return func(s *Store) { s.allowLostWrites, s.log.Mirrored = true, true }
}

// WithLogger sends the warnings of [New] to logger in place of [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(s *Store) { s.log.Logger = logger }
}

// New returns a store on client, which stays the caller's to close. Set the
// client's ContextTimeoutEnabled, so that a call which is given up frees its
// connection at once. New fails with [ErrNotDurable] unless Redis shows
// appendonly yes, appendfsync always and maxmemory-policy noeviction.
// It logs a warning if Redis has a replica.
func New(ctx context.Context, client redis.UniversalClient, options ...Option) (*Store, error) {
	s := &Store{client: client}
	for _, option := range options {
		option(s)
	}
	if s.log.Logger == nil {
		s.log.Logger = slog.Default()
	}
	err := s.checkDurability(ctx)
	if errors.Is(err, ErrNotDurable) && s.allowLostWrites {
		s.log.Warn(ctx, "lost writes are allowed, so IDs can repeat after a crash of Redis", "cause", err)
	} else if err != nil {
		return nil, err
	}
	s.warnOfReplicas(ctx)
	return s, nil
}

// Get returns the named record, or [store.ErrNotFound].
// It waits up to 5 seconds for Redis.
func (s *Store) Get(ctx context.Context, name string) (store.Record, error) {
	return backend.Await(ctx, func(ctx context.Context) (store.Record, error) {
		data, err := s.client.HGet(ctx, hashKey, name).Bytes()
		if errors.Is(err, redis.Nil) {
			return store.Record{}, store.ErrNotFound
		}
		if err != nil {
			return store.Record{}, err
		}
		return backend.Decode(name, data, 0)
	})
}

// List returns the records whose names start with prefix, in byte order of
// their names. It waits up to 5 seconds for Redis.
func (s *Store) List(ctx context.Context, prefix string) ([]store.Record, error) {
	records, _, err := s.Page(ctx, store.Query{Prefix: prefix, Limit: math.MaxInt})
	return records, err
}

// swap takes a name, the expected version and the new value. It compares
// versions as text, because Lua's numbers are exact only to 2^53.
var swap = redis.NewScript(`
local old = redis.call('HGET', KEYS[1], ARGV[1])
local version = '0'
if old then version = string.match(old, '"version"%s*:%s*([1-9]%d*)') end
if version ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
if KEYS[2] then pcall(function() ` + indexNewName + ` end) end
return 1`)

// Put writes rec if the stored version is still rec.Version, or else returns
// [store.ErrConflict]. It returns the new version once Redis has acknowledged the write,
// and waits up to 5 seconds for that. After an error the write may still happen.
func (s *Store) Put(ctx context.Context, rec store.Record) (int64, error) {
	if err := names.CheckRecord(rec.Name); err != nil {
		return 0, err
	}
	data := backend.Encode(rec, rec.Version+1)
	return backend.Await(ctx, func(ctx context.Context) (int64, error) {
		run := func(keys ...string) (bool, error) {
			return swap.Run(ctx, s.client, keys, rec.Name, rec.Version, data).Bool()
		}
		keys := []string{hashKey}
		if rec.Version == 0 && s.mayIndex() {
			keys = append(keys, indexKey)
		}
		swapped, err := run(keys...)
		if len(keys) > 1 && s.noteIfDenied(err) {
			swapped, err = run(hashKey)
		}
		if err != nil && strings.Contains(err.Error(), "READONLY") {
			return 0, fmt.Errorf("this Redis is a read-only replica; Firn needs the one that takes writes: %w", err)
		}
		if err != nil {
			return 0, err
		}
		if !swapped {
			return 0, store.ErrConflict
		}
		return rec.Version + 1, nil
	})
}

// Now returns the server's time, and waits up to 5 seconds for it.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	return backend.Await(ctx, func(ctx context.Context) (time.Time, error) { return s.client.Time(ctx).Result() })
}
