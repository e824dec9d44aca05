package client

import (
	"context"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/snowflake"
)

// Check returns the name of the ID space once a server that is ready has accepted the token.
// It uses no ID, so it suits a program's start and its health check.
// It waits and fails as [Client.NextID] does, and keeps to one space as [Client.LocalSnowflake] does.
func (c *Client) Check(ctx context.Context) (space string, err error) {
	reply, err := c.info(ctx, nil, func(address string, reply *firnpb.InfoResponse) error {
		if !reply.Ready {
			return fmt.Errorf("%w: server %s is not ready", firn.ErrUnavailable, address)
		}
		return nil
	})
	return reply.GetSpace(), err
}

// Layout returns the layout of the servers' snowflake IDs, which decodes them and gives the bounds of a
// time span. It asks a server only until it has had an answer, and waits and fails as [Client.Check] does.
// If the servers issue only segment IDs, it returns [firn.ErrInvalid].
func (c *Client) Layout(ctx context.Context) (snowflake.Layout, error) {
	if known := c.layout.Load(); known != nil {
		return *known, nil
	}
	var layout snowflake.Layout
	_, err := c.info(ctx, nil, func(address string, reply *firnpb.InfoResponse) (err error) {
		if reply.Layout == nil {
			return fmt.Errorf("%w: server %s issues only segment IDs, and so has no layout", firn.ErrInvalid, address)
		}
		if layout, err = readLayout(reply.Layout); err != nil {
			return badReply(address, err)
		}
		return nil
	})
	if err != nil {
		return snowflake.Layout{}, err
	}
	c.layout.Store(new(layout))
	return layout, nil
}

func readLayout(l *firnpb.Layout) (snowflake.Layout, error) {
	fields := make([]snowflake.Field, len(l.Fields))
	for i, field := range l.Fields {
		fields[i] = snowflake.Field{Name: field.GetName(), Bits: int(field.GetBits())}
	}
	return snowflake.NewLayout(time.UnixMilli(l.EpochMs), time.Duration(l.TickMs)*time.Millisecond, fields...)
}

func (c *Client) info(ctx context.Context, key *string, check func(address string, reply *firnpb.InfoResponse) error) (*firnpb.InfoResponse, error) {
	return callUntilUsable(ctx, c, c.stub.Info, &firnpb.InfoRequest{Key: key}, func(address string, reply *firnpb.InfoResponse) error {
		if err := check(address, reply); err != nil {
			return err
		}
		return c.spaces.keepToFirst(address, reply.Space)
	})
}
