package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/runbuffer"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

// A Client is a [firn.Source] of snowflake IDs. It is safe for concurrent use;
// a program needs only one.
type Client struct {
	settings settings
	servers  *serverList
	spaces   *spaceCheck
	conn     *grpc.ClientConn
	stub     firnpb.IDServiceClient

	buffer   *runbuffer.Buffer
	local    *segment.Allocator
	ranges   *remoteLedger
	controls ledger.Controls // of local
	layout   atomic.Pointer[snowflake.Layout]

	life      context.Context // ends at Close
	endLife   context.CancelFunc
	tasks     sync.WaitGroup
	closeOnce sync.Once
}

var _ firn.Source = (*Client)(nil)

// New returns a client of the servers at the addresses, each host:port, or a
// host alone for port 7442. It connects at the first call. Without
// [WithSpace] it uses servers of any space, and logs a warning if they are of two.
func New(addresses []string, opts ...Option) (*Client, error) {
	if len(addresses) == 0 {
		return nil, fmt.Errorf("%w: no server address was given", firn.ErrInvalid)
	}
	targets := make([]string, len(addresses))
	for i, address := range addresses {
		var err error
		if targets[i], err = parseAddress(address); err != nil {
			return nil, err
		}
	}
	c, err := newClient(opts)
	if err != nil {
		return nil, err
	}
	c.servers.set(targets)
	return c, nil
}

func newClient(opts []Option) (_ *Client, err error) {
	c := new(Client)
	if c.settings, err = applyOptions(opts); err != nil {
		return nil, err
	}
	c.buffer = runbuffer.New(runbuffer.Settings{Fetch: c.fetchRuns, MaxAge: c.settings.maxAge, Timeout: c.settings.timeout, Logger: c.settings.logger})
	c.ranges = &remoteLedger{client: c}
	c.local, err = segment.New(nil, segment.WithLogger(c.settings.logger), ledger.Use(c.ranges), ledger.ControlsTo(&c.controls))
	if err != nil {
		return nil, err
	}
	c.servers = newServerList(c.settings.tls, c.settings.logger)
	c.spaces = newSpaceCheck(c.settings)
	if c.conn, err = dial(c.servers.resolver, c.settings); err != nil {
		return nil, err
	}
	c.stub = firnpb.NewIDServiceClient(c.conn)
	c.life, c.endLife = context.WithCancel(context.Background())
	return c, nil
}

// NextID asks a server for a snowflake ID. It waits for the reply, and tries
// other servers, until the context ends or [WithTimeout] has passed.
//
// It returns [firn.ErrUnavailable] if no server could issue by then,
// [firn.ErrMismatch] if those that answered are of another space,
// [firn.ErrInvalid] if the token is refused, [firn.ErrExhausted] after the
// layout's end, and [firn.ErrClosed] after Close.
func (c *Client) NextID(ctx context.Context) (firn.ID, error) {
	return fetcher(c.snowflakes).NextID(ctx)
}

// AppendIDs appends n snowflake IDs, 0 to [firn.MaxBatch], to dst. A large batch
// takes several calls, each of which waits and fails as [Client.NextID] does.
// On error it returns dst unchanged.
func (c *Client) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	return fetcher(c.snowflakes).AppendIDs(ctx, dst, n)
}

func (c *Client) snowflakes(ctx context.Context, count int32) (*firnpb.IDs, error) {
	return call(ctx, c, c.stub.Snowflake, &firnpb.SnowflakeRequest{Count: &count})
}

// Key returns a source that asks a server for each of a segment key's IDs or
// batches. IDs from different servers interleave, so they need not rise.
// Its calls wait and fail as [Client.NextID] does, and also return
// [firn.ErrUnknownKey] and [firn.ErrHalted].
func (c *Client) Key(name string) firn.Source {
	return c.segments(name, false)
}

func (c *Client) segments(name string, labels bool) fetcher {
	return func(ctx context.Context, count int32) (*firnpb.IDs, error) {
		if err := checkKey(name); err != nil {
			return nil, err
		}
		return call(ctx, c, c.stub.Segment, &firnpb.SegmentRequest{Key: name, Count: &count, Labels: &labels})
	}
}

// LocalKey returns a source that fetches whole ranges of a segment key ahead of
// need, and issues them from memory in rising order. IDs still held at Close
// become a gap. No server is asked until the first ID is, so that is when
// [firn.ErrUnknownKey] shows, and from then on the Key knows its settings and labels.
//
// A dated key's IDs are dropped when their period ends. An ordered key holds
// none: each call waits for a server, and calls that wait together share a request.
func (c *Client) LocalKey(name string) (*segment.Key, error) {
	return c.local.Key(context.Background(), name)
}

// DropHeld forgets the IDs that [Client.LocalSnowflake] and every [Client.LocalKey] hold, and those
// that are on their way. They become a gap, and the next calls ask a server.
//
// Call it before a snapshot of the process or its machine is taken, and take no ID in between.
// Otherwise each copy that is restored from the snapshot issues the same IDs.
func (c *Client) DropHeld() {
	c.buffer.Drop()
	c.controls.DropHeld()
}

// Close ends the calls in progress and closes the connections. Later calls get
// [firn.ErrClosed]. A store given to [Discover] stays open.
func (c *Client) Close() (err error) {
	c.closeOnce.Do(func() {
		c.buffer.Close()
		c.endLife()
		c.tasks.Wait()
		err = errors.Join(c.local.Close(), c.conn.Close())
	})
	return err
}
