package sim

import (
	"context"
	"errors"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
)

// taskName is in the context of a store call that may be sent at the same instant as another for the same record.
type taskName struct{}

// inTurn is a real ledger whose callers take turns. An allocator starts
// reservations and checks at the same instant, and they would race for the space's record.
type inTurn struct {
	ledger.Catalog
	member *member
}

func (l inTurn) Reserve(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	ctx, end := l.begin(ctx, "reserve "+req.Key)
	defer end()
	return l.Catalog.Reserve(ctx, req)
}

func (l inTurn) Check(ctx context.Context, req ledger.Request) (ledger.Grant, error) {
	ctx, end := l.begin(ctx, "check "+req.Key)
	m := l.member
	var lost []span
	m.post("check "+req.Key, req.Granted, func() { lost = m.fleet.audit.account(m.process, req.Key).lostUpTo(req.Granted) })
	found, err := l.Catalog.Check(ctx, req)
	end()
	if err == nil || errors.Is(err, firn.ErrHalted) {
		m.post("checked "+req.Key, req.Granted, func() { m.fleet.audit.checked(m.process, req.Key, lost) })
	}
	return found, err
}

func (l inTurn) begin(ctx context.Context, task string) (_ context.Context, end func()) {
	l.member.yield(task)
	return context.WithValue(ctx, taskName{}, task), func() { l.member.yield(task) }
}
