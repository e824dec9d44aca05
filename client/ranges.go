package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
)

// remoteLedger lets package segment take its ranges from the servers.
type remoteLedger struct {
	client *Client

	lastKind atomic.Pointer[keyspec.Kind] // so that a family's keys share one
	share    atomic.Pointer[shareLimit]
}

// A shareLimit is how many IDs the token has been allowed at once, after more were forbidden.
type shareLimit struct {
	limit int64
	until time.Time
}

// shareLimitLasts lets the client notice a burst that has been raised.
const shareLimitLasts = time.Minute

// Get asks no server. Until the first range tells the key's step, the least will do.
func (l *remoteLedger) Get(_ context.Context, key string) (ledger.Entry, error) {
	return ledger.Entry{Name: key, Step: 1}, nil
}

func (l *remoteLedger) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	kind, room := cmp.Or(req.Kind, new(keyspec.Kind)), keyspec.Room{Left: math.MaxInt64}
	if known := l.share.Load(); known != nil && time.Now().Before(known.until) {
		room.Share = known.limit
	}
	for halved := false; ; {
		// The callers are counted before the request is sent. An ordered key serves no later one from its reply.
		needed := req.Size(kind, room)
		if needed == 0 && (kind.Ordered || req.Granted == 0 || room.Left < math.MaxInt64) {
			return ledger.Grant{}, ledger.ErrNotNeeded
		}
		grant, err := l.ask(ctx, req, max(needed, 1))
		switch left := refusalOf(err).GetIdsLeft(); {
		case left >= 1 && left < needed:
			room.Left = left
		case status.Code(err) == codes.PermissionDenied && needed > 1:
			// Each caller alone may be within the token's burst. Those that are not fail, and the others go on.
			room.Refusal, room.TooMany = err, needed
			room.Share, halved = needed/2, true
		default:
			if halved && err == nil {
				l.share.Store(&shareLimit{room.Share, time.Now().Add(shareLimitLasts)})
			}
			return grant, err
		}
	}
}

// ask gets a range of at least needed IDs.
func (l *remoteLedger) ask(ctx context.Context, req ledger.Request, needed int64) (ledger.Grant, error) {
	request := &firnpb.RangeRequest{
		Key: req.Key, Count: int32(max(req.Count, needed)), MinCount: new(int32(needed)), PreviousEnd: req.Granted, HeedsFreshness: true,
	}
	if req.Granted > 0 {
		request.PreviousSpace = &req.Space // only there can the end prove a loss
	} else {
		request.Count = max(request.Count, ledger.DefaultStep)
	}
	sent := time.Now()
	reply, err := call(ctx, l.client, l.client.stub.Range, request)
	if err != nil {
		return ledger.Grant{}, err
	}
	if err := checkRange(request, reply); err != nil {
		return ledger.Grant{}, fmt.Errorf("%w: a server's reply for key %q cannot be used: %w", firn.ErrUnavailable, req.Key, err)
	}
	grant := ledger.Grant{Range: ledger.Range{First: reply.First, Count: int64(reply.Count)}, Space: reply.Space}
	if grant.Kind, err = l.kindOf(req.Key, reply.Settings, req.Kind); err != nil {
		return ledger.Grant{}, err
	}
	// A step that suits a server would make a large gap for each client.
	grant.Step = min(cmp.Or(grant.Kind.Step, ledger.DefaultStep), ledger.DefaultStep)
	if reply.FreshForMs != nil && !grant.Kind.Ordered {
		grant.Until = sent.Add(ledger.LessDrift(time.Duration(*reply.FreshForMs) * time.Millisecond))
	}
	return grant, nil
}

// checkRange refuses a range that does not answer the request. One of another space may lie
// anywhere, and an older server, which sends no settings, may be of another without saying so.
func checkRange(request *firnpb.RangeRequest, reply *firnpb.RangeResponse) error {
	if reply.First < request.PreviousEnd && reply.Space == request.GetPreviousSpace() && reply.Settings != nil {
		return fmt.Errorf("it starts at %d, below the end of the last range, %d", reply.First, request.PreviousEnd)
	}
	return checkRuns([]batch.Run{{First: firn.ID(reply.First), Count: int(reply.Count), Stride: 1}}, int64(request.GetMinCount()), int64(request.Count))
}

// kindOf reads a reply's settings, which are nil from an older server.
func (l *remoteLedger) kindOf(key string, s *firnpb.KeySettings, known *keyspec.Kind) (*keyspec.Kind, error) {
	spec := keyspec.Spec{
		Step: s.GetStep(), Start: s.GetStart(), Max: s.GetMax(),
		Period: s.GetPeriod(), Digits: int(s.GetDigits()), Zone: s.GetZone(), Format: s.GetFormat(), Ordered: s.GetOrdered(),
	}
	for _, kind := range []*keyspec.Kind{known, l.lastKind.Load()} {
		if kind != nil && kind.Spec == spec {
			return kind, nil
		}
	}
	// Only servers work out dates, so this host needs no time zone database.
	zoneless := spec
	zoneless.Zone = ""
	kind, err := keyspec.Compile(zoneless)
	if err != nil {
		return nil, fmt.Errorf("key %q has settings that this client does not know; upgrade it: %w", key, err)
	}
	kind.Zone = spec.Zone
	l.lastKind.Store(kind)
	return kind, nil
}

// Check leaves it to the servers, which learn of the last range with each request for the next.
func (*remoteLedger) Check(context.Context, ledger.Request) (ledger.Grant, error) {
	return ledger.Grant{}, nil
}

// The allocator is private to the Client, which never manages keys.

func (*remoteLedger) Create(context.Context, string, int64, int64) error {
	return errors.ErrUnsupported
}
func (*remoteLedger) Advance(context.Context, string, int64) error { return errors.ErrUnsupported }
func (*remoteLedger) Recover(context.Context, string, int64) (int64, error) {
	return 0, errors.ErrUnsupported
}
func (*remoteLedger) List(context.Context) ([]ledger.Entry, error) { return nil, errors.ErrUnsupported }
