package client

import (
	"context"
	"errors"

	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/internal/ledger"
)

// remoteLedger lets package segment take its ranges from the servers.
type remoteLedger struct{ client *Client }

func (l remoteLedger) Get(_ context.Context, key string) (ledger.Entry, error) {
	return ledger.Entry{Name: key, Step: ledger.DefaultStep}, nil
}

func (l remoteLedger) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	reply, err := call(ctx, l.client, l.client.stub.Range,
		&firnpb.RangeRequest{Key: req.Key, Count: int32(req.Count), PreviousEnd: req.Granted})
	if err != nil {
		return ledger.Grant{}, err
	}
	return ledger.Grant{Range: ledger.Range{First: reply.First, Count: int64(reply.Count)}}, nil
}

// Check leaves it to the servers, which learn of the last range with each request for the next.
func (remoteLedger) Check(context.Context, ledger.Request) (bool, error) { return false, nil }

// The allocator is private to the Client, which never manages keys.

func (remoteLedger) Create(context.Context, string, int64, int64) error { return errors.ErrUnsupported }
func (remoteLedger) Advance(context.Context, string, int64) error       { return errors.ErrUnsupported }
func (remoteLedger) Recover(context.Context, string, int64) (int64, error) {
	return 0, errors.ErrUnsupported
}
func (remoteLedger) List(context.Context) ([]ledger.Entry, error) { return nil, errors.ErrUnsupported }
