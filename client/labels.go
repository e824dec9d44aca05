package client

import (
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
)

// NextLabel asks a server for a key's next ID and its label, such as "ORD-20261225-000123".
// It waits and fails as the source from [Client.Key] does, and returns [firn.ErrInvalid] if the key has no format.
func (c *Client) NextLabel(ctx context.Context, key string) (firn.ID, string, error) {
	ids, labels, err := c.NextLabels(ctx, key, 1)
	if err != nil {
		return 0, "", err
	}
	return ids[0], labels[0], nil
}

// NextLabels is [Client.NextLabel] for n IDs, 0 to [firn.MaxBatch].
func (c *Client) NextLabels(ctx context.Context, key string, n int) (ids []firn.ID, labels []string, err error) {
	fetch := c.segments(key, true)
	ids, err = fetcher(func(ctx context.Context, count int32) (*firnpb.IDs, error) {
		reply, err := fetch(ctx, count)
		if err == nil && len(reply.Labels) != len(reply.Ids) {
			return nil, fmt.Errorf("%w: the server gave key %q no labels: it is older than labels, or the format was just removed", firn.ErrInvalid, key)
		}
		labels = append(labels, reply.GetLabels()...)
		return reply, err
	}).AppendIDs(ctx, nil, n)
	if err != nil {
		return nil, nil, err
	}
	return ids, labels, nil
}
