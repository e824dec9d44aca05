// Package etcdstore keeps Firn's records in etcd, one key each, under
// ROOT/marks/. Each call takes at most 5 seconds.
package etcdstore

import (
	"context"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
)

// A Store is a [store.Store] on etcd, which has no clock to read.
type Store struct {
	kv    clientv3.KV
	marks string // what every key starts with
}

// New returns a store under root, such as "/firn". Pass a *clientv3.Client as
// kv; it stays the caller's to close.
func New(ctx context.Context, kv clientv3.KV, root string) (*Store, error) {
	s := &Store{kv: kv, marks: strings.TrimRight(root, "/") + "/marks/"}
	if _, err := s.read(ctx, "", clientv3.WithCountOnly()); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.marks, err)
	}
	return s, nil
}

// Get returns the named record, or [store.ErrNotFound].
// It waits up to 5 seconds for etcd.
func (s *Store) Get(ctx context.Context, name string) (store.Record, error) {
	found, err := s.read(ctx, name)
	if err != nil {
		return store.Record{}, err
	}
	if len(found) == 0 {
		return store.Record{}, store.ErrNotFound
	}
	return found[0], nil
}

// List returns the records whose names start with prefix, in byte order of
// their names. It waits up to 5 seconds for etcd.
func (s *Store) List(ctx context.Context, prefix string) ([]store.Record, error) {
	return s.read(ctx, prefix, clientv3.WithPrefix()) // etcd replies in byte order
}

// Page returns one page of the records that q asks for, in byte order of their
// names. The keys that q skips cost nothing. It waits up to 5 seconds for etcd.
func (s *Store) Page(ctx context.Context, q store.Query) (records []store.Record, next string, err error) {
	return backend.PageInOrder(ctx, q, func(ctx context.Context, span backend.Span, limit int) ([]store.Record, error) {
		end := s.marks + span.To
		if span.To == "" {
			end = clientv3.GetPrefixRangeEnd(s.marks)
		}
		return s.read(ctx, span.From, clientv3.WithRange(end), clientv3.WithLimit(int64(limit)))
	})
}

func (s *Store) read(ctx context.Context, name string, options ...clientv3.OpOption) ([]store.Record, error) {
	reply, err := askAnyMember(ctx, func(ctx context.Context) (*clientv3.GetResponse, bool, error) {
		reply, err := s.kv.Get(ctx, s.marks+name, options...)
		return reply, true, err
	})
	if err != nil {
		return nil, err
	}
	found := make([]store.Record, len(reply.Kvs))
	for i, kv := range reply.Kvs {
		if found[i], err = backend.Decode(string(kv.Key[len(s.marks):]), kv.Value, kv.ModRevision); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Put writes rec if the stored version is still rec.Version, or else returns
// [store.ErrConflict]. It returns the new version once a majority has the write,
// and waits up to 5 seconds for that. After an error the write may still happen.
//
// A record's version is its key's mod_revision,
// which is 0 for a key that does not exist.
func (s *Store) Put(ctx context.Context, rec store.Record) (int64, error) {
	if err := names.CheckRecord(rec.Name); err != nil {
		return 0, err
	}
	key, value := s.marks+rec.Name, string(backend.Encode(rec, 0))
	// However often it is sent, the comparison lets it through at most once.
	reply, err := askAnyMember(ctx, func(ctx context.Context) (*clientv3.TxnResponse, bool, error) {
		reply, err := s.kv.Txn(ctx).
			If(clientv3.Compare(clientv3.ModRevision(key), "=", rec.Version)).
			Then(clientv3.OpPut(key, value)).
			Commit()
		return reply, err == nil && reply.Succeeded, err
	})
	if err != nil {
		return 0, err
	}
	if !reply.Succeeded {
		return 0, store.ErrConflict
	}
	return reply.Header.Revision, nil
}
