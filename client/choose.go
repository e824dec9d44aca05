package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/firnpb"
)

const (
	maxReplyBytes = 1 << 20

	// While no server is left to try but those that are connecting or down, the pause doubles between these.
	firstPause   = 5 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

// callUntilUsable is [call] for a request that not every server can serve. It asks one after another until a
// reply passes the check, and gives up once all have been of no use. For other requests they stay in use.
// It waits for servers that are down until the timeout: one that has just restarted may take a second to be noticed.
func callUntilUsable[Request any, Reply spaced](
	ctx context.Context, c *Client, method method[Request, Reply], request Request, check func(address string, reply Reply) error,
) (none Reply, _ error) {
	limited, cancel := context.WithTimeout(ctx, c.settings.timeout)
	defer cancel()
	var (
		address string
		useless error // why the last answer was
	)
	judged := func(ctx context.Context, request Request, opts ...grpc.CallOption) (Reply, error) {
		var (
			server  peer.Peer
			trailer metadata.MD
		)
		reply, err := method(ctx, request, append(opts, grpc.Peer(&server), grpc.Trailer(&trailer), grpc.MaxCallRecvMsgSize(maxReplyBytes))...)
		address = listedAddress(&server)
		if useless = c.judgeFailure(address, err, trailer); useless != nil {
			return none, errors.New("passed over") // with no status, so that call neither repeats it nor looks for its space
		}
		return reply, err
	}

	var unreached error // why the last call that ended by itself got no IDs
	causes, pause := map[string]error{}, firstPause
	// The first call bounds itself, and can then say that it was the timeout that ended it.
	for bound := ctx; ; bound = limited {
		useless = nil
		reply, err := call(bound, c, judged, request)
		if err == nil {
			if useless = check(address, reply); useless == nil {
				return reply, nil
			}
		}
		switch {
		case errors.Is(err, firn.ErrClosed), useless == nil && !errors.Is(err, firn.ErrUnavailable):
			return none, err
		case useless != nil:
			isNew := causes[address] == nil
			if causes[address] = useless; c.servers.allAmong(causes) {
				return none, withCauses(nil, causes)
			} else if isNew {
				continue
			}
		case ctx.Err() != nil:
			return none, withCauses(err, causes)
		case limited.Err() != nil:
			return none, withCauses(cmp.Or(unreached, err), causes)
		case status.Code(err) == codes.Unavailable, status.Code(err) == codes.ResourceExhausted:
			unreached = err
		}
		_ = wait.For(limited, pause) // if the time is up, the next call says so
		pause = min(2*pause, longestPause)
	}
}

// judgeFailure returns why a server's error is a reason to ask another, or nil if it is none.
func (c *Client) judgeFailure(address string, err error, trailer metadata.MD) error {
	st, named := status.Convert(err), trailer[firnpb.SpaceTrailer]
	switch {
	case err == nil:
		return nil
	case lacksMethod(err, trailer):
		return fmt.Errorf("%w: server %s does not serve this call, and may need an upgrade: %s", firn.ErrInvalid, address, st.Message())
	case len(named) > 0 && c.spaces.checkFirst(address, named[0]) != nil:
		return c.spaces.checkFirst(address, named[0])
	case st.Code() == codes.Unimplemented:
		return &callError{status: st, message: fmt.Sprintf("server %s: %s", address, st.Message()), kinds: kinds[st.Code()]}
	case kinds[st.Code()] == nil, st.Code() == codes.ResourceExhausted && len(named) == 0: // too large, and not over a rate
		return badReply(address, errors.New(st.Message()))
	}
	return nil
}

// lacksMethod tells a server that is older than a method from one that has switched its kind of ID off.
func lacksMethod(err error, trailer metadata.MD) bool {
	return status.Code(err) == codes.Unimplemented && len(trailer[firnpb.SpaceTrailer]) == 0
}

func badReply(address string, fault error) error {
	return fmt.Errorf("%w: the reply of server %s cannot be used: %s", firn.ErrUnavailable, address, fault.Error())
}

// withCauses adds to err, which may be nil, why each server was of no use.
func withCauses(err error, causes map[string]error) error {
	for _, address := range slices.Sorted(maps.Keys(causes)) {
		if err == nil {
			err = causes[address]
		} else {
			err = fmt.Errorf("%w; %w", err, causes[address])
		}
	}
	return err
}
