// Package zkstore keeps Firn's records in ZooKeeper, one persistent node each,
// under ROOT/marks. Each call takes at most 5 seconds.
package zkstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
	"github.com/firn/firn/store/internal/paging"
)

const (
	// maxInFlight bounds the requests left with the driver, which cannot take one back.
	maxInFlight = 256

	// listReaders is how many nodes one List or Page reads at a time.
	listReaders = 64

	anyVersion = -1
)

// A Store is a [store.Store] and a [store.Clock] on ZooKeeper.
type Store struct {
	conn         *zk.Conn
	marks, clock string // paths
	acl          []zk.ACL
	inherit      bool
	inFlight     chan struct{}
}

// An Option changes how [New] works.
type Option func(*Store)

// WithACL sets the ACL of the nodes that the store creates. By default they are open to all.
func WithACL(acl []zk.ACL) Option {
	return func(s *Store) { s.acl = acl }
}

// InheritingACL adds the ACL of ROOT/marks to that of each node that the store
// creates. Processes with different credentials can then share the store, as
// they must while credentials are added or changed.
func InheritingACL() Option {
	return func(s *Store) { s.inherit = true }
}

// New returns a store under root, a path such as "/firn" that is created on
// the first write. The connection stays the caller's to close.
func New(ctx context.Context, conn *zk.Conn, root string, options ...Option) (*Store, error) {
	if !path.IsAbs(root) {
		return nil, fmt.Errorf("%w: ZooKeeper path %q must start with /", firn.ErrInvalid, root)
	}
	s := &Store{
		conn:     conn,
		marks:    path.Join(root, "marks"),
		clock:    path.Join(root, "clock"),
		acl:      zk.WorldACL(zk.PermAll),
		inFlight: make(chan struct{}, maxInFlight),
	}
	for _, option := range options {
		option(s)
	}
	_, err := call(ctx, s, func() (*zk.Stat, error) {
		_, stat, err := conn.Get(s.marks)
		return stat, err
	})
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("read %s: %w", s.marks, err)
	}
	return s, nil
}

// Get returns the named record, or [store.ErrNotFound].
// It waits up to 5 seconds for ZooKeeper.
func (s *Store) Get(ctx context.Context, name string) (store.Record, error) {
	if names.CheckRecord(name) != nil {
		return store.Record{}, store.ErrNotFound
	}
	return call(ctx, s, func() (store.Record, error) {
		if err := s.catchUp(); err != nil {
			return store.Record{}, err
		}
		return s.read(name)
	})
}

// List returns the records whose names start with prefix, in byte order of
// their names. It waits up to 5 seconds for ZooKeeper.
func (s *Store) List(ctx context.Context, prefix string) ([]store.Record, error) {
	records, _, err := s.page(ctx, store.Query{Prefix: prefix, Limit: math.MaxInt}, math.MaxInt)
	return records, err
}

// Page returns one page of the records that q asks for, in byte order of their
// names. It fetches every name, but only the page's nodes. It waits up to 5 seconds for ZooKeeper.
func (s *Store) Page(ctx context.Context, q store.Query) (records []store.Record, next string, err error) {
	return s.page(ctx, q, listReaders)
}

// page reads so many nodes at a time, and ends short after a round if it has become slow. Each node is a request of its own.
func (s *Store) page(ctx context.Context, q store.Query, perRound int) (records []store.Record, next string, err error) {
	limit, err := paging.Limit(q.Limit)
	if err != nil {
		return nil, "", err
	}
	ctx, cancel := backend.Deadline(ctx)
	defer cancel()
	all, err := call(ctx, s, s.allNames)
	if err != nil {
		return nil, "", err
	}
	all = slices.DeleteFunc(all, func(name string) bool { return !q.Wants(name) })
	if slices.Sort(all); len(all) > limit {
		all, next = all[:limit], all[limit]
	}
	began := time.Now()
	for round := range slices.Chunk(all, perRound) {
		if round[0] != all[0] && time.Since(began) > backend.PageTime {
			return records, round[0], nil
		}
		found, err := call(ctx, s, func() ([]store.Record, error) { return s.readAll(ctx, round) })
		if err != nil {
			return nil, "", err
		}
		records = append(records, found...)
	}
	return records, next, nil
}

// allNames returns the name of every record, in no order.
func (s *Store) allNames() ([]string, error) {
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	children, _, err := s.conn.Children(s.marks)
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, err
	}
	all := children[:0]
	for _, child := range children {
		if name, err := url.PathUnescape(child); err == nil {
			all = append(all, name)
		}
	}
	return all, nil
}

// readAll returns the named records in the order given.
func (s *Store) readAll(ctx context.Context, wanted []string) ([]store.Record, error) {
	found := make([]store.Record, len(wanted))
	readers, ctx := errgroup.WithContext(ctx)
	for first := range min(listReaders, len(wanted)) {
		readers.Go(func() (err error) {
			for i := first; i < len(wanted) && err == nil; i += listReaders {
				if err = ctx.Err(); err == nil {
					found[i], err = s.read(wanted[i])
				}
				if errors.Is(err, store.ErrNotFound) {
					err = nil // the store is being wiped
				}
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(rec store.Record) bool { return rec.Version == 0 }), nil
}

// catchUp has a follower catch up with the leader, so that a key just created
// through another node can be used at once.
func (s *Store) catchUp() error {
	_, err := s.conn.Sync(s.marks)
	return err
}

func (s *Store) read(name string) (store.Record, error) {
	data, stat, err := s.conn.Get(s.node(name))
	if errors.Is(err, zk.ErrNoNode) {
		return store.Record{}, store.ErrNotFound
	}
	if err != nil {
		return store.Record{}, err
	}
	return backend.Decode(name, data, int64(stat.Version)+1)
}

// Put writes rec if the stored version is still rec.Version, or else returns
// [store.ErrConflict]. It returns the new version once a majority has the write,
// and waits up to 5 seconds for that. After an error the write may still happen.
//
// A record's version is its node's, plus one.
func (s *Store) Put(ctx context.Context, rec store.Record) (int64, error) {
	if err := names.CheckRecord(rec.Name); err != nil {
		return 0, err
	}
	// Cut to 32 bits, such a version could match another, or become anyVersion.
	if rec.Version < 0 || rec.Version > math.MaxInt32 {
		return 0, store.ErrConflict
	}
	node, data := s.node(rec.Name), backend.Encode(rec, 0)
	return call(ctx, s, func() (int64, error) {
		var err error
		if rec.Version == 0 {
			err = s.create(node, data)
		} else {
			_, err = s.conn.Set(node, data, int32(rec.Version-1))
		}
		if errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNoNode) {
			return 0, store.ErrConflict
		}
		if err != nil {
			return 0, err
		}
		return rec.Version + 1, nil
	})
}

// Now returns the leader's time, and waits up to 5 seconds for it. It writes to
// the node ROOT/clock, since the leader stamps each write with its time.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	return call(ctx, s, func() (time.Time, error) {
		stat, err := s.conn.Set(s.clock, nil, anyVersion)
		if errors.Is(err, zk.ErrNoNode) {
			if err = s.create(s.clock, nil); err == nil || errors.Is(err, zk.ErrNodeExists) {
				stat, err = s.conn.Set(s.clock, nil, anyVersion)
			}
		}
		if err != nil {
			return time.Time{}, err
		}
		return time.UnixMilli(stat.Mtime), nil
	})
}

// create makes a node, and its parents if they are missing.
func (s *Store) create(node string, data []byte) error {
	acl, err := s.newACL()
	if err != nil {
		return err
	}
	_, err = s.conn.Create(node, data, zk.FlagPersistent, acl)
	if errors.Is(err, zk.ErrNoNode) {
		if err = s.create(path.Dir(node), nil); err == nil || errors.Is(err, zk.ErrNodeExists) {
			_, err = s.conn.Create(node, data, zk.FlagPersistent, acl)
		}
	}
	return err
}

// newACL returns the ACL for a node that is created now.
func (s *Store) newACL() ([]zk.ACL, error) {
	if !s.inherit {
		return s.acl, nil
	}
	inherited, _, err := s.conn.GetACL(s.marks)
	if errors.Is(err, zk.ErrNoNode) {
		err = nil
	}
	return slices.Concat(s.acl, inherited), err
}

// node escapes a name, since ZooKeeper forbids ".", ".." and much of Unicode.
func (s *Store) node(name string) string {
	if name == "." || name == ".." {
		return s.marks + "/" + strings.Repeat("%2E", len(name))
	}
	return s.marks + "/" + url.PathEscape(name)
}

// call runs work in its turn, and stops waiting for it when the deadline comes.
func call[T any](ctx context.Context, s *Store, work func() (T, error)) (T, error) {
	return backend.Await(ctx, func(ctx context.Context) (none T, _ error) {
		select {
		case s.inFlight <- struct{}{}:
			defer func() { <-s.inFlight }()
			result, err := work()
			if errors.Is(err, zk.ErrNoAuth) {
				err = fmt.Errorf(`%w: a node is closed to this user and password; see "Adding or changing credentials" in docs/stores.md`, err)
			}
			return result, err
		case <-ctx.Done():
			return none, ctx.Err()
		}
	})
}
