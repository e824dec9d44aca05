package zkstore

import (
	"context"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn"
)

// maxRecords is low because ZooKeeper cannot list a node's children in parts: every listing gets all their names in one reply.
const maxRecords = 20_000

// MaxRecords returns the limit of [Store.CheckRoom].
func (s *Store) MaxRecords() int { return maxRecords }

// CheckRoom returns an error that wraps [firn.ErrExhausted] if the store has 20,000
// records or more. Firn asks before a family creates a key; [Store.Put] has no limit.
// It waits up to 5 seconds for ZooKeeper.
func (s *Store) CheckRoom(ctx context.Context) error {
	stat, err := call(ctx, s, func() (*zk.Stat, error) {
		_, stat, err := s.conn.Exists(s.marks)
		return stat, err
	})
	if err != nil || stat.NumChildren < maxRecords {
		return err
	}
	return fmt.Errorf("%w: ZooKeeper has %d records under %s, and families create no key once it has %d; move to another kind of store with `firn store move`",
		firn.ErrExhausted, stat.NumChildren, s.marks, maxRecords)
}
