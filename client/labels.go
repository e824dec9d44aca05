package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/segment"
)

// Label returns the text of an ID in its key's format, and uses no ID. It asks a server for the format
// only if [Client.LocalKey] does not know it yet, and then waits and fails as [Client.Check] does.
// It returns [firn.ErrUnknownKey], or [firn.ErrInvalid] if the key has no format or cannot have such an ID.
func (c *Client) Label(ctx context.Context, key string, id firn.ID) (string, error) {
	local, err := c.LocalKey(key)
	if err != nil {
		return "", err
	}
	if local.Spec() == (segment.Spec{}) {
		reply, err := c.info(ctx, &key, func(address string, reply *firnpb.InfoResponse) error {
			if reply.Settings == nil {
				return badReply(address, errors.New("it lacks the key's settings"))
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		kind, err := c.ranges.kindOf(key, reply.Settings, nil)
		if err != nil {
			return "", err
		}
		c.controls.Introduce(key, kind)
	}
	return local.Label(id)
}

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
