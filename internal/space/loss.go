package space

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// Advice is what to do once a store has lost writes.
	Advice = "run `firn store recover --by N`, with N above the number of IDs that any key can have reserved since the last write that survived"

	lossMessage = "the store has lost writes, so IDs may have been repeated"

	// Signs within this time of each other are of one loss, and are passed on once.
	sameLoss = 30 * time.Second
)

// A Loss says that the store has lost writes that it had acknowledged. The zero value is no loss.
type Loss struct {
	Cause string // the sign by which it was found
	At    time.Time
}

// Loss returns the loss that has been noted since the last recovery.
func (s Space) Loss() Loss {
	if s.Attrs[stored.Lost] == "" {
		return Loss{}
	}
	return Loss{s.Attrs[stored.Lost], time.UnixMilli(s.Number(stored.LostAt)).UTC()}
}

// NoteLoss puts a loss in the record, for [Update] to write.
func (s Space) NoteLoss(loss Loss) {
	s.Attrs[stored.Lost], s.Attrs[stored.LostAt] = fmt.Sprintf("%.400s", loss.Cause), strconv.FormatInt(loss.At.UnixMilli(), 10)
}

// Report tells every process of the space that the store has lost writes. If
// that cannot be written now, the next [Member.Enter] does it.
func (m *Member) Report(ctx context.Context, cause string) {
	m.mu.Lock()
	known := m.unsent.Cause != "" || time.Since(m.last.Loss().At).Abs() < sameLoss
	if !known {
		m.unsent = Loss{cause, time.Now().UTC()}
		m.news++
		m.logger.Error(lossMessage, "namespace", m.namespace, "sign", cause, "advice", Advice)
	}
	m.mu.Unlock()
	if !known {
		_, _ = m.Enter(ctx, 0)
	}
}

// refresh reads the record again, and writes to it any loss that it does not show yet.
func (m *Member) refresh(ctx context.Context) error {
	s, err := Read(ctx, m.store, m.namespace)
	if err != nil {
		if errors.Is(err, firn.ErrMismatch) {
			m.mu.Lock()
			m.refusal = err
			m.mu.Unlock()
		}
		return err
	}
	m.mu.Lock()
	was, loss := m.last, m.unsent
	m.mu.Unlock()

	next := Space{s.Clone()}
	switch {
	case !s.Exists():
		next = Space{was.Clone()}
		next.Mark, next.Version, next.Attrs[stored.Emptied] = 0, 0, stored.True
		loss = Loss{"the record of the space is gone", time.Now()}
	case m.refuse(s) != nil && !errors.Is(m.refuse(s), ErrEmptied):
		loss = Loss{} // this store is not ours to write to
	case s.RecoveredMs() > was.RecoveredMs():
		loss = Loss{} // an operator has dealt with it
	case s.Name() != was.Name():
		loss = Loss{fmt.Sprintf("the store held space %s, and now holds another", was.Name()), time.Now()}
	case s.Mark < was.Mark && !s.ViaMirror() && !was.ViaMirror():
		loss = Loss{"the record of the space has gone back", time.Now()}
	}
	if loss.Cause == "" {
		m.accept(s)
		return nil
	}

	// The read may be stale. If so this write conflicts, and the next refresh looks again.
	next.NoteLoss(loss)
	next.Mark++
	if next.Version, err = put(ctx, m.store, next); errors.Is(err, store.ErrConflict) {
		return nil
	} else if err != nil {
		return explain("write "+next.Record.Name, err)
	}
	m.accept(next)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsent = Loss{}
	return nil
}
