package space

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

// A Member is one process's part in a space. It makes sure that the store holds
// the right space, and passes news of lost writes both ways. It is safe for
// concurrent use, and calls the store only when it is asked to.
type Member struct {
	store     store.Store
	namespace string
	wanted    string // the name that the user gave, or ""
	logger    *slog.Logger

	// KeysOnly, if set before any call, also accepts a store that holds just the keys of the wanted space.
	KeysOnly bool

	// OnCreate, if set before any call, hears of a space that this Member has named.
	OnCreate func(ctx context.Context, created Space)

	turn chan struct{} // held while joining or refreshing, so that callers share one read

	knownFormat atomic.Bool

	mu      sync.Mutex
	last    Space // absent until this process has been let in
	readAt  time.Time
	refusal error // why the last read forbids reserving
	news    uint64
	unsent  Loss // found by this process, and not in the store yet
}

// ErrEmptied is part of the refusal of the right store, once it has lost all that it had.
var ErrEmptied = errors.New("the store has lost every record")

// NewMember returns a Member that accepts only the wanted space, or any if that is "".
func NewMember(st store.Store, namespace, wanted string, logger *slog.Logger) *Member {
	return &Member{store: st, namespace: namespace, wanted: wanted, logger: logger, turn: make(chan struct{}, 1)}
}

// Look reads the space for a caller that reserves nothing. It writes nothing, so
// the space may be absent, and one store of a mirror will do.
func (m *Member) Look(ctx context.Context) (Space, error) {
	s, err := m.read(ctx)
	if err == nil && !m.knownFormat.Load() {
		err = CheckFormat(ctx, m.store, m.namespace)
		m.knownFormat.Store(err == nil)
	}
	return s, err
}

func (m *Member) read(ctx context.Context) (Space, error) {
	s, err := Read(ctx, m.store, m.namespace)
	if err != nil {
		return s, err
	}
	return s, m.refuse(s)
}

// refuse returns why s is not the space that this process may use.
func (m *Member) refuse(s Space) error {
	if err := s.Usable(); err != nil || m.wanted == "" {
		return err
	}
	switch {
	case !s.Exists():
		return fmt.Errorf("%w: namespace %q of this store is empty, and so is not space %s; check the store and the namespace",
			firn.ErrMismatch, m.namespace, m.wanted)
	case s.Name() != m.wanted && (!m.KeysOnly || !slices.Contains(s.PartOf(), m.wanted)):
		return fmt.Errorf("%w: namespace %q of this store is space %s, not %s; check the store and the namespace",
			firn.ErrMismatch, m.namespace, s.Name(), m.wanted)
	case s.Attrs[stored.Emptied] != "":
		return fmt.Errorf("%w: %w of space %s; %s", firn.ErrMismatch, ErrEmptied, m.wanted, Advice)
	}
	return nil
}

// Enter returns the space, as read no longer than maxAge ago, if the caller may
// reserve in it. The first call that succeeds joins the space: it names one that
// has no name, and marks it as mirrored if the store is a mirror.
func (m *Member) Enter(ctx context.Context, maxAge time.Duration) (Space, error) {
	if err := m.takeTurn(ctx); err != nil {
		return Space{}, err
	}
	defer m.endTurn()
	m.mu.Lock()
	joined, fresh := m.last.Exists(), time.Since(m.readAt) < maxAge && m.unsent.Cause == ""
	m.mu.Unlock()

	var err error
	switch {
	case !joined:
		err = m.join(ctx)
	case !fresh:
		err = m.refresh(ctx)
	}
	if err != nil {
		return Space{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last, m.refusal
}

func (m *Member) takeTurn(ctx context.Context) error {
	select {
	case m.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return explain("read the space's record", ctx.Err())
	}
}

func (m *Member) endTurn() { <-m.turn }

func (m *Member) join(ctx context.Context) error {
	s, err := m.Look(ctx)
	name := NewName()
	for err == nil && !s.Exists() {
		if _, err = m.update(ctx, func(s Space) bool { return s.setOnce(stored.SpaceName, name) }); err == nil {
			s, err = m.read(ctx) // only a read tells whether the store is a mirror
		}
	}
	switch {
	case err != nil:
	case s.ViaMirror():
		s, err = m.joinMirror(ctx)
	default:
		err = s.RefuseHalfMirror()
	}
	if err != nil {
		return err
	}
	m.accept(s)
	if s.Name() == name && m.OnCreate != nil {
		m.OnCreate(ctx, s)
	}
	return nil
}

// proofTries is enough for a mirror to find that its two stores are one.
const proofTries = 4

// joinMirror first makes a write that changes nothing. A mirror whose stores are
// one refuses it, before the space is marked and single processes are locked out.
func (m *Member) joinMirror(ctx context.Context) (Space, error) {
	tries := 0
	s, err := m.update(ctx, func(s Space) bool {
		tries++
		return s.Exists() && (!s.Mirrored() || tries <= proofTries) // many processes may be starting at once
	})
	if err != nil || s.Mirrored() {
		return s, err
	}
	return m.update(ctx, func(s Space) bool { return s.ViaMirror() && s.setOnce(stored.Pair, NewName()) })
}

// update changes the record, as long as it is that of the right space. The change reports whether to write.
func (m *Member) update(ctx context.Context, change func(Space) bool) (Space, error) {
	return Update(ctx, m.store, m.namespace, func(s Space) error {
		err := m.refuse(s)
		if err == nil && !change(s) {
			return ErrUnchanged
		}
		return err
	})
}

func (s Space) setOnce(attr, value string) (set bool) {
	if set = s.Attrs[attr] == ""; set {
		s.Attrs[attr] = value
	}
	return set
}

// Set gives the attributes new values, in a space that this process has entered.
func (m *Member) Set(ctx context.Context, attrs map[string]string) error {
	if err := m.takeTurn(ctx); err != nil {
		return err
	}
	defer m.endTurn()
	s, err := m.update(ctx, func(s Space) bool {
		maps.Copy(s.Attrs, attrs)
		return s.Exists()
	})
	if err == nil && s.Exists() {
		m.accept(s)
	}
	return err
}

// AnnounceChange tells every process that the settings of a key have changed.
func (m *Member) AnnounceChange(ctx context.Context, key string) error {
	_, err := m.update(ctx, func(s Space) bool {
		s.Attrs[stored.KeyChanges], s.Attrs[stored.ChangedKey] = strconv.FormatInt(s.Number(stored.KeyChanges)+1, 10), key
		return s.Exists()
	})
	return err
}

// accept takes s as the state of the space, and logs what is new in it.
func (m *Member) accept(s Space) {
	m.mu.Lock()
	defer m.mu.Unlock()
	was, refusedBefore := m.last, m.refusal != nil
	m.readAt, m.refusal = time.Now(), m.refuse(s)
	log := m.logger.With("namespace", m.namespace)
	if m.refusal != nil && !errors.Is(m.refusal, ErrEmptied) {
		if !refusedBefore {
			log.Error("reserving nothing more in this store", "cause", m.refusal)
		}
		return
	}
	m.last = s
	changed := func(attr string) bool { return s.Attrs[attr] != was.Attrs[attr] }

	if was.Exists() && (changed(stored.LostAt) || changed(stored.Recovered)) {
		m.news++
	}
	if s.RecoveredMs() > was.RecoveredMs() {
		m.unsent = Loss{}
	}
	if loss := s.Loss(); changed(stored.LostAt) && loss.Cause != "" && m.unsent.Cause == "" {
		log.Error(lossMessage, "sign", loss.Cause, "advice", Advice)
	}
	switch {
	case !changed(stored.Pair) && !changed(stored.ViaMirror):
	case s.Mirrored() && !s.ViaMirror():
		log.Warn("the space is mirrored now, and this process uses only one of its stores; restart it with both")
	case s.Attrs[stored.ViaMirror] == stored.Alone:
		log.Warn("the space is no longer mirrored, so this process uses one store; name only that one, or mirror it again with `firn store sync`")
	}
}

// A Status is what a process knows of its space, without calling the store.
type Status struct {
	Space   Space // as last read; absent before the process has entered it
	Refusal error // why nothing may be reserved, or nil
	Loss    Loss  // from the space's record, or else this process's own finding

	// News changes whenever the ranges that this process holds need checking.
	News uint64
}

// Status returns the state of the space as last read.
func (m *Member) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Status{Space: m.last, Refusal: m.refusal, Loss: cmp.Or(m.last.Loss(), m.unsent), News: m.news}
}
