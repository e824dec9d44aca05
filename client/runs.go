package client

import (
	"context"
	"errors"
	"fmt"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/firnpb"
)

// LocalSnowflake returns the client's source of snowflake IDs that are fetched ahead of need and
// issued from memory. An ID is at most a second old when it is issued, or as [WithMaxAge] says.
// So it may lie below one that another process was given earlier.
//
// A call waits for a server only if too few fresh IDs are held, and then fails as [Client.NextID] does.
// Without [WithSpace] the source keeps to the space of its first reply, and passes over servers of any other.
func (c *Client) LocalSnowflake() firn.Source { return c.buffer }

// A runsReply is a reply of Runs, or one of Snowflake in the same form.
type runsReply struct {
	runs  []batch.Run
	space string
}

func (r runsReply) GetSpace() string { return r.space }

// fetchRuns gets 1 to count snowflake IDs.
func (c *Client) fetchRuns(ctx context.Context, count int) ([]batch.Run, error) {
	metOlder := false // every server has Snowflake, so the rest of this fetch stays with that
	ask := func(ctx context.Context, count int32, opts ...grpc.CallOption) (runsReply, error) {
		if !metOlder {
			var trailer metadata.MD
			reply, err := c.stub.Runs(ctx, &firnpb.RunsRequest{Count: count, MinCount: new(int32(1))}, append(opts, grpc.Trailer(&trailer))...)
			if metOlder = lacksMethod(err, trailer); !metOlder {
				return readRuns(reply), err
			}
		}
		reply, err := c.stub.Snowflake(ctx, &firnpb.SnowflakeRequest{Count: new(min(count, maxPerCall))}, opts...)
		return readIDs(reply), err
	}
	reply, err := callUntilUsable(ctx, c, ask, int32(count), func(address string, reply runsReply) error {
		if err := checkRuns(reply.runs, 1, int64(count)); err != nil {
			return badReply(address, err)
		}
		if metOlder && reply.space == "" {
			return nil // a release from before spaces, which names the store's space once it is upgraded
		}
		return c.spaces.keepToFirst(address, reply.space)
	})
	return reply.runs, err
}

func readRuns(reply *firnpb.RunsResponse) runsReply {
	runs := make([]batch.Run, len(reply.GetRuns()))
	for i, run := range reply.GetRuns() {
		runs[i] = batch.Run{First: firn.ID(run.GetFirst()), Count: int(run.GetCount()), Stride: run.GetStride()}
	}
	return runsReply{runs, reply.GetSpace()}
}

// readIDs merges only IDs that are in order, so that checkRuns finds any others.
func readIDs(reply *firnpb.IDs) runsReply {
	var runs []batch.Run
	for i, id := range reply.GetIds() {
		if run := (batch.Run{First: firn.ID(id), Count: 1, Stride: 1}); i > 0 && reply.Ids[i-1] > 0 && id > reply.Ids[i-1] {
			runs = batch.AppendRun(runs, run)
		} else {
			runs = append(runs, run)
		}
	}
	return runsReply{runs, reply.GetSpace()}
}

// checkRuns refuses runs that do not rise within 1 to 2^63-1, or that have too few or too many IDs.
func checkRuns(runs []batch.Run, least, most int64) error {
	var total, last int64
	for _, run := range runs {
		first, steps := int64(run.First), int64(run.Count)-1
		switch {
		case first < 1 || steps < 0 || run.Stride < 1 || steps > (math.MaxInt64-first)/run.Stride:
			return fmt.Errorf("it has an impossible run, %d IDs from %d with stride %d", run.Count, first, run.Stride)
		case first <= last:
			return errors.New("its IDs do not rise")
		}
		total, last = total+steps+1, first+steps*run.Stride
	}
	if total < least || total > most {
		return fmt.Errorf("it has %d IDs, and %d to %d were asked for", total, least, most)
	}
	return nil
}
