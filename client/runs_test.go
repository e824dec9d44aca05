package client_test

import (
	"context"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
	"github.com/firn/firn/firntest"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/snowflake"
)

// The fake has every method of the client but LocalKey.
var _ = []interface {
	firn.Source
	LocalSnowflake() firn.Source
	Key(string) firn.Source
	NextLabel(context.Context, string) (firn.ID, string, error)
	NextLabels(context.Context, string, int) ([]firn.ID, []string, error)
	Label(context.Context, string, firn.ID) (string, error)
	Layout(context.Context) (snowflake.Layout, error)
	Check(context.Context) (string, error)
	DropHeld()
	Close() error
}{(*client.Client)(nil), (*firntest.Fake)(nil)}

// withoutRuns is a server from before Runs and Info.
type withoutRuns struct {
	firnpb.UnimplementedIDServiceServer
	inner server
}

func (s withoutRuns) Snowflake(_ context.Context, req *firnpb.SnowflakeRequest) (*firnpb.IDs, error) {
	ids, err := s.inner.AppendSnowflakes(nil, int(req.GetCount()))
	reply := &firnpb.IDs{Space: s.inner.Space()}
	for _, id := range ids {
		reply.Ids = append(reply.Ids, int64(id))
	}
	return reply, err
}

type oversized struct {
	firnpb.UnimplementedIDServiceServer
}

func (oversized) Runs(context.Context, *firnpb.RunsRequest) (*firnpb.RunsResponse, error) {
	return &firnpb.RunsResponse{Runs: []*firnpb.Run{{First: 1, Count: 1, Stride: 1}}, Space: strings.Repeat("a", 1<<20)}, nil
}

func startStandIn(t *testing.T, service firnpb.IDServiceServer) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rpctest.Must(t, err)
	server := grpc.NewServer()
	firnpb.RegisterIDServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestLocalSnowflakesComeFromAnyServerThatHasThem(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	present, off := startServer(t, st, config.Config{}), startServer(t, st, config.Config{Only: config.Segment})
	older, bad := startStandIn(t, withoutRuns{inner: present}), startStandIn(t, oversized{})
	for _, addresses := range [][]string{{older}, {older, present.addr}, {older, off.addr}, {off.addr, present.addr}, {bad, present.addr}} {
		for _, options := range [][]client.Option{nil, {client.WithSpace(present.Space())}} {
			source := connect(t, addresses, append(options, client.WithMaxAge(0))...).LocalSnowflake()
			ids, err := source.AppendIDs(t.Context(), nil, 25_000)
			for i := 0; i < 20 && err == nil; i++ {
				ids, err = source.AppendIDs(t.Context(), ids, 1)
			}
			if err != nil || !slices.IsSorted(ids) || len(slices.Compact(ids)) != 25_020 {
				t.Errorf("from %v: got %d IDs, %v", addresses, len(ids), err)
			}
		}
	}
	requireError(t, nextError(t, connect(t, []string{bad}).LocalSnowflake()), firn.ErrUnavailable, "cannot be used")
	requireError(t, nextError(t, connect(t, []string{off.addr}).LocalSnowflake()), firn.ErrInvalid, off.addr)
	_, err := connect(t, []string{older}).Check(t.Context())
	requireError(t, err, firn.ErrInvalid, "upgrade")
}

func TestOnlyTheNewerCallsKeepToTheFirstSpace(t *testing.T) {
	t.Parallel()
	first := startServer(t, rpctest.NewStore(t), config.Config{})
	c := connect(t, []string{first.addr}, client.WithMaxAge(0))
	rpctest.Must(t, nextError(t, c.LocalSnowflake()))
	first.replace(t, rpctest.NewStore(t), config.Config{})

	rpctest.Eventually(t, "the other space answers", func() bool { return nextError(t, c) == nil })
	_, checked := c.Check(t.Context())
	_, labelled := c.Label(t.Context(), "unknown there", 1)
	for _, err := range []error{nextError(t, c.LocalSnowflake()), checked, labelled} {
		requireError(t, err, firn.ErrMismatch, first.Space())
	}
	rpctest.Must(t, nextError(t, c))
}

func TestTheLayoutAndAFormatAreAskedForOnce(t *testing.T) {
	t.Parallel()
	st := rpctest.NewStore(t)
	st.Define(t, "invoice", segment.Spec{Format: "INV-{n:3}"})
	want, _ := snowflake.ParseLayout("sonyflake")
	servers := []server{startServer(t, st, config.Config{Only: config.Segment}), startServer(t, st, config.Config{Layout: &want})}
	c := connect(t, []string{servers[0].addr, servers[1].addr}, client.WithTimeout(time.Minute))
	_, err := c.Label(t.Context(), "missing", 7)
	requireError(t, err, firn.ErrUnknownKey, "missing")
	for range 2 {
		layout, err := c.Layout(t.Context())
		label, labelErr := c.Label(t.Context(), "invoice", 7)
		if layout != want || label != "INV-007" {
			t.Errorf("got %s (%v) and %q (%v)", layout, err, label, labelErr)
		}
		for _, s := range servers {
			rpctest.Abort(s.grpc)
		}
	}
	if id, err := localKey(t, c, "invoice").ParseLabel("inv-007"); id != 7 {
		t.Errorf("got %d, %v", id, err)
	}
}

func TestLocalSnowflakesWaitForAServerUntilTheTimeout(t *testing.T) {
	t.Parallel()
	busy := func(context.Context) error { return status.Error(codes.Unavailable, "not now") }
	const attemptsOfOneCall = 15
	rpctest.Must(t, nextError(t, connectFaulty(t, 2*attemptsOfOneCall, busy, client.WithTimeout(time.Minute)).LocalSnowflake()))

	c := connectFaulty(t, math.MaxInt64, busy, client.WithTimeout(100*time.Millisecond))
	requireError(t, nextError(t, c.LocalSnowflake()), firn.ErrUnavailable, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := c.Check(ctx)
	requireError(t, err, context.Canceled, "")
}
