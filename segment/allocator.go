package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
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
	MaxKeyBytes = 255
)

const (
	// maxWait is the longest that a call waits for the store, whatever its context allows.
	maxWait = 10 * time.Second

	// maxKeys is the most keys that one Allocator issues from.
	maxKeys = 100_000

	// maxFetches is how many keys may be reserving, or checking a range, at once.
	maxFetches = 32

	// maxSpellings is how many names are remembered for one key of a ledger
	// that ignores letter case, where callers could invent them without end.
	maxSpellings = 8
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

	byName       sync.Map // string to *Key
	finder       finder
	watch        watch
	fetchPermits chan struct{}
	patience     wait.Patience

	life    context.Context // ends at Close
	endLife context.CancelFunc
	tasks   sync.WaitGroup

	mu   sync.Mutex
	keys []*Key // only ever appended to
}

// KeyInfo describes a key as the store has it.
type KeyInfo struct {
	Name string

	// Mark is the first ID that nobody has reserved.
	Mark int64

	// Step is the size of the smallest range that a process reserves.
	Step int64

	// Halted reports that the store lost writes and the key awaits [Allocator.Advance].
	Halted bool

	// HighestMark is the highest mark that a halted key is known to have
	// reached. A process that has ended since may have gone further.
	HighestMark int64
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
	a.finder.init(a)
	a.watch.init(a, settings.IdleChecks)
	a.life, a.endLife = context.WithCancel(context.Background())
	return a, nil
}

// Key returns the source of a key's IDs, or [firn.ErrUnknownKey]. The first
// call for a key reads the store and reserves nothing. Later calls take no
// lock and allocate nothing. Key keeps no reference to name. One Allocator
// issues from at most 100,000 keys.
func (a *Allocator) Key(ctx context.Context, name string) (*Key, error) {
	if k := a.held(name); k != nil {
		return k, nil
	}
	return a.load(ctx, strings.Clone(name))
}

func (a *Allocator) held(name string) *Key {
	found, _ := a.byName.Load(name)
	k, _ := found.(*Key)
	return k
}

func (a *Allocator) load(ctx context.Context, name string) (k *Key, err error) {
	if err := checkKey(name); err != nil {
		return nil, err
	}
	err = a.call(ctx, func(ctx context.Context) (err error) {
		k, err = a.finder.find(ctx, name)
		return err
	})
	return k, err
}

// hold returns the one Key for entry, which was found under name.
func (a *Allocator) hold(name string, entry ledger.Entry) (*Key, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.life.Err() != nil {
		return nil, errClosed
	}
	k := a.held(entry.Name)
	if k == nil {
		if len(a.keys) == maxKeys {
			return nil, fmt.Errorf("%w: this process already issues from %d keys, its limit; spread the keys over more processes",
				firn.ErrUnavailable, maxKeys)
		}
		k = newKey(a, entry)
		a.keys = append(a.keys, k)
		a.byName.Store(entry.Name, k)
	}
	if a.held(name) == nil && k.spellings < maxSpellings {
		k.spellings++
		a.byName.Store(name, k)
	}
	return k, nil
}

// Create adds a key whose first ID is start, 1 or more, or returns
// [firn.ErrKeyExists]. A key is 1 to [MaxKeyBytes] bytes of UTF-8 without
// control characters. The step, 1 to [MaxRange], is the size of the smallest
// range that a process reserves; if in doubt use [DefaultStep].
func (a *Allocator) Create(ctx context.Context, name string, start, step int64) error {
	if err := checkKey(name); err != nil {
		return err
	}
	if err := checkNumber("start", start, 1, math.MaxInt64-1); err != nil {
		return err
	}
	if err := checkNumber("step", step, 1, MaxRange); err != nil {
		return err
	}
	err := a.call(ctx, func(ctx context.Context) error { return a.ledger.Create(ctx, name, start, step) })
	if err == nil {
		a.finder.learn(name)
	}
	return err
}

// Advance raises a key's mark, so that ranges reserved from now on start at to
// or above, and lifts a halt. Unless it was halted, ranges that processes already
// hold are still issued. It returns [firn.ErrInvalid] if to is below the mark, or if the key is
// halted and to is not above [KeyInfo.HighestMark].
func (a *Allocator) Advance(ctx context.Context, name string, to int64) error {
	if err := checkKey(name); err != nil {
		return err
	}
	if err := checkNumber("the new mark", to, 1, math.MaxInt64); err != nil {
		return err
	}
	if err := a.withOwnHalt(ledger.Entry{Name: name}).CheckAdvance(to); err != nil {
		return err
	}
	err := a.call(ctx, func(ctx context.Context) error { return a.ledger.Advance(ctx, name, to) })
	if k := a.held(name); k != nil && err == nil {
		k.resume()
	}
	return err
}

// List describes every key of the namespace, in byte order of their names.
func (a *Allocator) List(ctx context.Context) ([]KeyInfo, error) {
	var entries []ledger.Entry
	err := a.call(ctx, func(ctx context.Context) (err error) {
		entries, err = a.ledger.List(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	infos := make([]KeyInfo, len(entries))
	for i, entry := range entries {
		infos[i] = KeyInfo(a.withOwnHalt(entry))
	}
	return infos, nil
}

// withOwnHalt adds what only this process knows, since another system's table
// has no place to note a halt. It also lets an idle key hear that its halt is over.
func (a *Allocator) withOwnHalt(entry ledger.Entry) ledger.Entry {
	k := a.held(entry.Name)
	if k == nil {
		return entry
	}
	if granted := k.haltedAt(); granted > max(entry.Mark, entry.HighestMark) {
		entry.Halted, entry.HighestMark = true, granted
	} else if !entry.Halted {
		k.resume()
	}
	return entry
}

// Stats returns the figures of every key that [Allocator.Key] has returned, in
// byte order of their names. It does not call the store.
func (a *Allocator) Stats() []Stats {
	keys := a.heldKeys()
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
	for _, k := range a.heldKeys() {
		k.close()
	}
	a.finder.close()
	a.watch.close()
	return nil
}

func (a *Allocator) heldKeys() []*Key {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.keys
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
		firn.ErrUnknownKey, firn.ErrKeyExists, firn.ErrHalted, firn.ErrExhausted, firn.ErrInvalid, firn.ErrMismatch, firn.ErrClosed,
	}
	return slices.ContainsFunc(answers, func(answer error) bool { return errors.Is(err, answer) })
}

func unavailable(err error) error {
	if errors.Is(err, firn.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: segment store: %w", firn.ErrUnavailable, err)
}

func checkKey(name string) error {
	if name == "" || len(name) > MaxKeyBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%w: key %.80q must be 1 to %d bytes of UTF-8 without control characters", firn.ErrInvalid, name, MaxKeyBytes)
	}
	return nil
}

func checkNumber(what string, n, lowest, highest int64) error {
	if n < lowest || n > highest {
		return fmt.Errorf("%w: %s must be %d to %d, not %d", firn.ErrInvalid, what, lowest, highest, n)
	}
	return nil
}
