package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/store"
)

const (
	// DefaultStep is a step that suits most keys.
	DefaultStep = 1000

	// MaxRange is the largest step, and the most IDs that [Key.NextRange] takes.
	MaxRange = 100_000_000

	// MaxKeyBytes is the length of the longest key.
	MaxKeyBytes = keyspec.MaxNameBytes
)

const (
	// maxWait is the longest that a call waits for the store, whatever its context allows.
	maxWait = 10 * time.Second

	// maxFetches is how many keys may be reserving, or checking a range, at once.
	maxFetches = 32
)

var errClosed = fmt.Errorf("segment allocator is %w", firn.ErrClosed)

// An Allocator creates the keys of one namespace and issues their IDs. It is
// safe for concurrent use. Once idle for two seconds it has no goroutine and no timer,
// unless it has [WithIdleChecks].
type Allocator struct {
	ledger     ledger.Ledger
	member     *space.Member // nil if the ledger is all there is
	logger     *slog.Logger
	noPrefetch bool

	held         roster
	finder       finder
	watch        watch
	fetchPermits chan struct{}
	patience     wait.Patience

	life    context.Context // ends at Close
	endLife context.CancelFunc
	tasks   sync.WaitGroup
}

// New returns an Allocator for the keys in st. It does not call the store.
func New(st store.Store, opts ...Option) (*Allocator, error) {
	settings := ledger.Settings{Namespace: names.DefaultNamespace}
	for _, opt := range opts {
		opt(&settings)
	}
	wanted, err := space.Wanted(settings.Space)
	if err := cmp.Or(err, names.CheckNamespace(settings.Namespace)); err != nil {
		return nil, err
	}
	settings.Logger = cmp.Or(settings.Logger, slog.Default())
	if settings.Ledger == nil {
		if st == nil {
			return nil, fmt.Errorf("%w: segment.New needs a store", firn.ErrInvalid)
		}
		if settings.Member == nil {
			settings.Member = space.NewMember(st, settings.Namespace, wanted, settings.Logger)
			settings.Member.KeysOnly = true
		}
		settings.Ledger = ledger.InStore(st, settings.Namespace, settings.Member)
	}
	a := &Allocator{
		member:       settings.Member,
		ledger:       settings.Ledger,
		logger:       settings.Logger,
		noPrefetch:   settings.NoPrefetch,
		fetchPermits: make(chan struct{}, maxFetches),
		patience:     wait.Patience{Usual: fetchTimeout},
	}
	if settings.Controls != nil {
		*settings.Controls = ledger.Controls{DropHeld: a.dropHeld, Introduce: a.introduce}
	}
	a.held.alloc = a
	a.finder.init(a)
	a.watch.init(a, settings.IdleChecks)
	a.life, a.endLife = context.WithCancel(context.Background())
	return a, nil
}

// Key returns the source of a key's IDs, or [firn.ErrUnknownKey]. The first
// call for a key reads the store and reserves nothing. Later calls take no
// lock and allocate nothing. Key keeps no reference to name.
//
// An Allocator holds IDs for at most 100,000 keys, and 50,000 of those that families
// created. Past that it drops the IDs of the longest idle. Their Keys go on working.
func (a *Allocator) Key(ctx context.Context, name string) (*Key, error) {
	if k := a.held.get(name); k != nil {
		return k, nil
	}
	return a.load(ctx, strings.Clone(name))
}

func (a *Allocator) load(ctx context.Context, name string) (k *Key, err error) {
	if err := keyspec.CheckName(name); err != nil {
		return nil, err
	}
	err = a.call(ctx, func(ctx context.Context) (err error) {
		k, err = a.finder.find(ctx, name)
		return err
	})
	return k, err
}

// Stats returns the figures of every key that [Allocator.Key] has returned and that is
// still held, in byte order of their names. It does not call the store.
func (a *Allocator) Stats() []Stats {
	keys := a.held.all()
	all := make([]Stats, len(keys))
	for i, k := range keys {
		all[i] = k.Stats()
	}
	slices.SortFunc(all, func(x, y Stats) int { return strings.Compare(x.Name, y.Name) })
	return all
}

// Close stops issuing: waiting and later calls for IDs get [firn.ErrClosed].
// IDs that were reserved and not issued become a gap. The store stays open.
// The error is always nil.
func (a *Allocator) Close() error {
	a.endLife()
	for _, k := range a.held.all() {
		k.close()
	}
	a.finder.close()
	a.watch.close()
	return nil
}

func (a *Allocator) dropHeld() {
	for _, k := range a.held.all() {
		k.mu.Lock()
		k.void()
		k.unwanted = k.fetching
		k.mu.Unlock()
	}
}

func (a *Allocator) introduce(name string, kind *keyspec.Kind) {
	if k := a.held.get(name); k != nil {
		k.kind.CompareAndSwap(plain, kind)
	}
}

// call runs work that needs the ledger, for no longer than maxWait or until Close.
func (a *Allocator) call(ctx context.Context, work func(context.Context) error) error {
	if a.life.Err() != nil {
		return errClosed
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	defer context.AfterFunc(a.life, cancel)()
	err := work(ctx)
	switch {
	case err == nil || isAnswer(err):
		return err
	case a.life.Err() != nil:
		return errClosed
	}
	return unavailable(err)
}

// isAnswer tells a ledger's refusal from trouble in reaching it.
func isAnswer(err error) bool {
	answers := []error{
		firn.ErrUnknownKey, firn.ErrKeyExists, firn.ErrHalted, firn.ErrExhausted, firn.ErrInvalid, firn.ErrMismatch, firn.ErrClock, firn.ErrClosed,
	}
	return slices.ContainsFunc(answers, func(answer error) bool { return errors.Is(err, answer) })
}

func unavailable(err error) error {
	if errors.Is(err, firn.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: segment store: %w", firn.ErrUnavailable, err)
}

func checkNumber(what string, n, lowest, highest int64) error {
	if n < lowest || n > highest {
		return fmt.Errorf("%w: %s must be %d to %d, not %d", firn.ErrInvalid, what, lowest, highest, n)
	}
	return nil
}
