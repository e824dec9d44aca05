package redisstore

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
	"github.com/firn/firn/store/internal/paging"
)

// Page returns one page of the records that q asks for, in no order. A walk scans
// the whole hash, whatever it asks for. Redis returns a small hash whole, even if
// that is above the limit. Page waits up to 5 seconds for Redis.
func (s *Store) Page(ctx context.Context, q store.Query) (records []store.Record, next string, err error) {
	limit, err := paging.Limit(q.Limit)
	if err != nil {
		return nil, "", err
	}
	var cursor uint64
	if q.Cursor != "" {
		if cursor, err = strconv.ParseUint(q.Cursor, 10, 64); err != nil {
			return nil, "", paging.ErrCursor
		}
	}
	records, err = backend.Await(ctx, func(ctx context.Context) (_ []store.Record, err error) {
		byName, began := map[string]store.Record{}, time.Now()
		for scanned, count := 0, limit; ; {
			count = min(count, fieldsPerScan)
			if cursor, err = s.scan(ctx, q, cursor, count, byName); err != nil {
				return nil, err
			}
			if cursor == 0 || len(byName) >= limit || time.Since(began) > backend.PageTime {
				return slices.Collect(maps.Values(byName)), nil
			}
			// COUNT is of the fields looked at, so it must grow where few are wanted.
			scanned += count
			count = (limit - len(byName)) * min(scanned/max(len(byName), 1)+1, fieldsPerScan)
		}
	})
	if err != nil || cursor == 0 {
		return records, "", err
	}
	return records, strconv.FormatUint(cursor, 10), nil
}

// fieldsPerScan keeps one scan from holding up the server's other clients.
const fieldsPerScan = 2000

// scan adds what q wants of about count fields to byName, since a scan may return a field twice.
func (s *Store) scan(ctx context.Context, q store.Query, cursor uint64, count int, byName map[string]store.Record) (next uint64, _ error) {
	pairs, next, err := s.client.HScan(ctx, hashKey, cursor, globEscaper.Replace(q.Prefix)+"*", int64(count)).Result()
	if err != nil {
		return 0, err
	}
	for pair := range slices.Chunk(pairs, 2) {
		if !q.Wants(pair[0]) {
			continue
		}
		if byName[pair[0]], err = backend.Decode(pair[0], []byte(pair[1]), 0); err != nil {
			return 0, err
		}
	}
	return next, nil
}
