package client

import (
	"context"
	"errors"
	"sync"

	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/ledger"
)

// remoteLedger lets package segment take its ranges from the servers.
type remoteLedger struct {
	client *Client

	// spaces has, by key, the space of the highest range. Only there can its end prove a loss.
	spaces sync.Map
}

func (l *remoteLedger) Get(_ context.Context, key string) (ledger.Entry, error) {
	return ledger.Entry{Name: key, Step: ledger.DefaultStep}, nil
}

func (l *remoteLedger) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	request := &firnpb.RangeRequest{Key: req.Key, Count: int32(req.Count), PreviousEnd: req.Granted}
	if space, known := l.spaces.Load(req.Key); known {
		request.PreviousSpace = new(space.(string))
	}
	reply, err := call(ctx, l.client, l.client.stub.Range, request)
	if err != nil {
		return ledger.Grant{}, err
	}
	granted := ledger.Range{First: reply.First, Count: int64(reply.Count)}
	if granted.End() > req.Granted {
		l.spaces.Store(req.Key, reply.Space)
	}
	return ledger.Grant{Range: granted}, nil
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
