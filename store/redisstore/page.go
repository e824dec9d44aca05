package redisstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
	"github.com/firn/firn/store/internal/paging"
)

// fieldsPerCall keeps one call from holding up the server's other clients.
const fieldsPerCall = 2000

var (
	globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

	errLarge = errors.New("the hash is too large for one scan")
)

type page struct {
	records []store.Record
	next    string
}

// Page returns one page of the records that q asks for, in byte order of their names.
// Without the index of names it scans the whole hash. It waits up to 5 seconds for Redis.
func (s *Store) Page(ctx context.Context, q store.Query) (records []store.Record, next string, err error) {
	found, err := backend.Await(ctx, func(ctx context.Context) (page, error) {
		if !s.large.Load() {
			if found, err := s.scanPage(ctx, q, true); !errors.Is(err, errLarge) {
				return found, err
			}
			s.large.Store(true)
		}
		found, err := s.indexedPage(ctx, q)
		if errors.Is(err, errNoIndex) && s.mendIndex(ctx) {
			found, err = s.indexedPage(ctx, q)
		}
		if errors.Is(err, errNoIndex) {
			return s.scanPage(ctx, q, false)
		}
		return found, err
	})
	return found.records, found.next, err
}

func (s *Store) indexedPage(ctx context.Context, q store.Query) (page, error) {
	if !s.mayIndex() {
		return page{}, errNoIndex
	}
	records, next, err := backend.PageInOrder(ctx, q, s.readSpan)
	return page{records, next}, err
}

// scanPage cuts the page from a scan of the whole hash. With onlyIfSmall, it makes one call or else fails with errLarge.
func (s *Store) scanPage(ctx context.Context, q store.Query, onlyIfSmall bool) (page, error) {
	var failure error
	fields := func(yield func(name string, field []string) bool) {
		for cursor, more := uint64(0), true; more; more = cursor != 0 && failure == nil {
			var pairs []string
			pairs, cursor, failure = s.client.HScan(ctx, hashKey, cursor, globEscaper.Replace(q.Prefix)+"*", fieldsPerCall).Result()
			if onlyIfSmall && cursor != 0 {
				failure = errLarge
			}
			for pair := range slices.Chunk(pairs, 2) {
				if !yield(pair[0], slices.Clone(pair)) {
					return
				}
			}
		}
	}
	lowest, next, err := paging.Cut(fields, q.Wants, q.Limit)
	if err := cmp.Or(err, failure); err != nil {
		return page{}, err
	}
	records := make([]store.Record, len(lowest))
	for i, field := range lowest {
		if records[i], err = backend.Decode(field[0], []byte(field[1]), 0); err != nil {
			return page{}, err
		}
	}
	return page{records, next}, nil
}
