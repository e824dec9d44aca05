package lease

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

const (
	minWindow        = 5 * time.Second
	minWindowTicks   = 3
	defaultMaxWindow = 10 * time.Minute
	longestMaxWindow = 24 * time.Hour
	maxLabelBytes    = 512 // an address, or the user of a set-aside worker
)

// An Option changes what [New], [List] or [SetAside] does.
type Option func(*settings)

type settings = leaseopt.Settings

// WithNamespace keeps this ID space apart from others in the same store. The default is "default".
func WithNamespace(name string) Option { return func(s *settings) { s.Namespace = name } }

// WithSpace refuses any store but that of the named ID space, with [firn.ErrMismatch].
// So a mistyped, foreign or emptied store is an error and not a fresh start.
// `firn store init` prints the name, and so does [List].
func WithSpace(name string) Option { return func(s *settings) { s.Space = &name } }

// WithLayout names the layout. Without it the namespace's layout is adopted, and
// a new namespace gets the default one. A namespace never changes its layout.
func WithLayout(layout snowflake.Layout) Option {
	return func(s *settings) { s.Layout = &layout }
}

// WithRegion leases only within one value of the highest node field.
func WithRegion(region int64) Option { return func(s *settings) { s.Region = &region } }

// WithWorkers leases only the flat worker numbers lo to hi, inclusive.
func WithWorkers(lo, hi int64) Option {
	return func(s *settings) { s.Workers = &[2]int64{lo, hi} }
}

// WithWorker pins the generator to one number: the worker within the region if
// [WithRegion] is given, or else the flat number. If its last holder did not
// close, [New] watches it for some seconds to see whether that holder is alive.
func WithWorker(worker int64) Option { return func(s *settings) { s.Worker = &worker } }

// WithWidth holds n workers, up to 1024, for n times the IDs per tick.
func WithWidth(n int) Option { return func(s *settings) { s.Width = n } }

// WithMaxWindow sets how far ahead an old generator reserves, from 5 seconds to
// 24 hours; the default is 10 minutes. That is about the longest store outage it
// outlasts, and how long its workers stay blocked after a crash.
func WithMaxWindow(d time.Duration) Option { return func(s *settings) { s.MaxWindow = d } }

// WithAddress publishes a gRPC address in the worker records, for clients to find.
func WithAddress(address string) Option { return func(s *settings) { s.Address = address } }

// WithLogger replaces [slog.Default]. Trouble is logged as warnings and errors, routine at debug level.
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.Logger = logger } }

func applyOptions(st store.Store, opts []Option) (settings, error) {
	s := settings{
		Namespace: names.DefaultNamespace,
		Width:     1,
		MaxWindow: defaultMaxWindow,
		Clock:     clock.System{},
		Rand:      rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	}
	for _, opt := range opts {
		opt(&s)
	}
	s.Logger = cmp.Or(s.Logger, slog.Default())
	switch {
	case s.MaxWindow < minWindow || s.MaxWindow > longestMaxWindow:
		return s, fmt.Errorf("%w: max window %s is outside %s..%s", firn.ErrInvalid, s.MaxWindow, minWindow, longestMaxWindow)
	case len(s.Address) > maxLabelBytes:
		return s, fmt.Errorf("%w: the address is longer than %d bytes", firn.ErrInvalid, maxLabelBytes)
	case s.Layout != nil && *s.Layout == snowflake.Layout{}:
		return s, fmt.Errorf("%w: WithLayout was given the zero Layout", firn.ErrInvalid)
	}
	wanted, err := space.Wanted(s.Space)
	if s.Member == nil {
		s.Member = space.NewMember(st, s.Namespace, wanted, s.Logger)
	}
	return s, cmp.Or(err, names.CheckNamespace(s.Namespace), engine.CheckWidth(s.Width))
}

// allowedWorkers returns the flat numbers, inclusive, that the settings and the space leave to choose from.
func allowedWorkers(s settings, layout snowflake.Layout, within space.Space) (lo, hi int64, err error) {
	outside := func(what string, first, last int64) error {
		return fmt.Errorf("%w: %s is outside %d..%d in layout %s", firn.ErrInvalid, what, first, last, layout)
	}
	lo, hi = 0, layout.Workers()-1
	if s.Region != nil {
		if *s.Region < 0 || *s.Region >= layout.Regions() {
			return 0, 0, outside(fmt.Sprint("region ", *s.Region), 0, layout.Regions()-1)
		}
		perRegion := layout.Workers() / layout.Regions()
		lo, hi = *s.Region*perRegion, (*s.Region+1)*perRegion-1
	}
	regionStart := lo
	if s.Workers != nil {
		first, last := s.Workers[0], s.Workers[1]
		what := fmt.Sprintf("the worker range %d-%d", first, last)
		switch {
		case first > last:
			return 0, 0, fmt.Errorf("%w: %s runs backwards", firn.ErrInvalid, what)
		case first < 0 || last >= layout.Workers() || last < lo || first > hi:
			return 0, 0, outside(what, lo, hi)
		}
		lo, hi = max(lo, first), min(hi, last)
	}
	if s.Worker != nil {
		if *s.Worker < lo-regionStart || *s.Worker > hi-regionStart {
			return 0, 0, outside(fmt.Sprint("worker ", *s.Worker), lo-regionStart, hi-regionStart)
		}
		lo = regionStart + *s.Worker
		hi = min(hi, lo+int64(s.Width)-1)
	}
	if first, last, bound := within.Workers(); bound {
		if last < lo || first > hi || s.Worker != nil && lo < first {
			return 0, 0, fmt.Errorf("%w: space %s allows only the worker numbers %d..%d, and this process asks for %d..%d",
				firn.ErrInvalid, within.Name(), first, last, lo, hi)
		}
		lo, hi = max(lo, first), min(hi, last)
	}
	if hi-lo+1 < int64(s.Width) {
		return 0, 0, fmt.Errorf("%w: width %d needs more worker numbers than %d..%d", firn.ErrInvalid, s.Width, lo, hi)
	}
	return lo, hi, nil
}
