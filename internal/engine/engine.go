// Package engine issues snowflake IDs between a floor and a ceiling. It does no
// I/O and keeps no goroutine; packages snowflake and lease tell it what it may use.
//
// Its invariants:
//
//   - A tick is opened once, under the lock, and only above the last one opened.
//   - A tick holds just the workers whose grants cover it when it is opened.
//   - A slot goes to the one caller whose atomic add passes it.
//
// Nothing else matters for uniqueness: clocks only say when to open the next tick.
package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock"
)

// MaxWidth is the most workers that one generator may hold.
const MaxWidth = 1024

// ErrCeiling reports that no grant covers the present.
var ErrCeiling = errors.New("no worker has time reserved")

var errClosed = fmt.Errorf("generator is %w", firn.ErrClosed)

// Config is what an Engine is made from.
type Config struct {
	Shape Shape
	Clock clock.Clock
	Seed  uint64 // for the sequence offsets of quiet ticks

	// Storeless is set for a generator whose workers are the user's choice, and not leased.
	Storeless bool

	// Gated keeps the engine from following a jump of more than MaxSkew until ConfirmClock agrees.
	Gated bool

	// OnJump is called, under the engine's lock, when the wall clock jumps. It may be nil.
	OnJump func()
}

// An Engine issues strictly rising IDs. It is safe for concurrent use.
type Engine struct {
	open   atomic.Pointer[tick]
	cycles func() uint64 // nil: stamps come from the monotonic clock
	clock  clock.Clock
	shape  Shape
	onJump func()
	leased bool

	// queue lines up the callers who wait for a tick, so that none starves and only one sleeps.
	queue chan struct{}
	waits atomic.Uint64

	mu        sync.Mutex
	time      timeline
	rate      clock.Rate
	rand      *rand.Rand
	grants    []Grant // by worker
	workers   []int64 // the workers that lanes was made for
	lanes     []lane
	scratch   []int64
	busyUntil int64
	endTimer  *time.Timer // see endByTimer
	issued    uint64      // from sealed ticks
	closed    bool
}

// New returns an engine with no grants. It fails if the present is outside the layout.
func New(cfg Config) (*Engine, error) {
	e := &Engine{
		clock:     cfg.Clock,
		shape:     cfg.Shape,
		onJump:    cfg.OnJump,
		leased:    !cfg.Storeless,
		queue:     make(chan struct{}, 1),
		time:      newTimeline(cfg.Clock, cfg.Gated),
		rand:      rand.New(rand.NewPCG(cfg.Seed, 0)),
		busyUntil: -1,
	}
	if e.realClock() && clock.HasCycles {
		e.cycles = clock.Cycles
	}
	none := &tick{index: -1}
	none.seal()
	e.open.Store(none)

	now := e.time.now.Milliseconds()
	if now < e.shape.EpochMs {
		return nil, fmt.Errorf("%w: the clock reads %s, which is before the layout's epoch %s", firn.ErrClock,
			formatMs(now), formatMs(e.shape.EpochMs))
	}
	if e.shape.TickAt(now) >= e.shape.Ticks {
		return nil, e.errEnded()
	}
	return e, nil
}

// CheckWidth refuses a width that no generator may have.
func CheckWidth(width int) error {
	if width < 1 || width > MaxWidth {
		return fmt.Errorf("%w: width %d is outside 1..%d", firn.ErrInvalid, width, MaxWidth)
	}
	return nil
}

// Close stops the engine for good. Calls that are under way can only take slots of ticks already opened.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.issued += e.open.Load().seal()
	for _, g := range e.grants {
		e.countUse(g.Worker, -1)
	}
	e.grants = nil
}

func (e *Engine) realClock() bool {
	_, ok := e.clock.(clock.System)
	return ok
}

func (e *Engine) errEnded() error {
	return fmt.Errorf("%w: the layout ended on %s", firn.ErrExhausted, e.shape.End().Format(time.RFC3339))
}

func formatMs(unixMs int64) string { return time.UnixMilli(unixMs).UTC().Format(time.RFC3339) }
