package presence

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
	"github.com/firn/firn/store"
)

const (
	// signTimeout covers a claim, which is five calls, on a store that is seconds away.
	signTimeout = 20 * time.Second

	// stopTimeout is how long a stopping server waits for its last sign.
	stopTimeout = 5 * time.Second

	// retryAfter makes the return of a store show soon.
	retryAfter = 3 * time.Second

	// longestConflictDelay spreads the servers that raced for one record.
	longestConflictDelay = 500 * time.Millisecond
)

var errNoSpace = errors.New("the store has no record of the space yet")

// A Signer leaves one server's signs of life, from a goroutine that nothing else waits for.
type Signer struct {
	place    Place
	prefix   string
	logger   *slog.Logger
	describe func() Sign
	token    string
	holder   string
	started  time.Time

	stopping, done chan struct{}
	abort          context.CancelFunc
	failure        atomic.Pointer[error]

	// Only run uses these.
	last       stored.Record // as written; absent if that is in doubt
	hasWritten bool
}

// Start leaves signs in the first of the places until Stop. With no place it does nothing.
func Start(places []Place, namespace string, logger *slog.Logger, describe func() Sign) *Signer {
	host, _ := os.Hostname() // only a label, the same as in the workers' records
	ctx, abort := context.WithCancel(context.Background())
	s := &Signer{
		prefix: names.Servers(namespace), logger: logger, describe: describe,
		token: space.NewName(), holder: fmt.Sprintf("%s pid %d", host, os.Getpid()), started: time.Now(),
		stopping: make(chan struct{}), done: make(chan struct{}), abort: abort,
	}
	go func() {
		defer close(s.done)
		if len(places) > 0 {
			s.place = places[0]
			s.run(ctx)
		}
	}()
	return s
}

// Wrote reports whether a listed server is this one.
func (s *Signer) Wrote(server Server) bool { return server.token == s.token }

// Err returns why the latest sign was not written, or nil.
func (s *Signer) Err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Stop begins the last sign, which says that the server has stopped.
func (s *Signer) Stop() {
	close(s.stopping)
	time.AfterFunc(stopTimeout, s.abort)
}

// Wait returns once the last sign has been written or given up.
func (s *Signer) Wait() { <-s.done }

func (s *Signer) run(ctx context.Context) {
	for {
		sign := s.describe()
		err := s.write(ctx, sign.attrs())
		s.note(err)
		pause := signEvery
		if err != nil && !errors.Is(err, errFull) {
			pause = retryAfter
		}
		select {
		case <-time.After(pause):
		case <-s.stopping:
			sign.Trouble = ""
			attrs := sign.attrs()
			attrs[stateAttr] = string(Stopped)
			_ = s.write(ctx, attrs) // or else the server shows as silent
			return
		}
	}
}

// note logs when trouble starts and ends, and not each retry.
func (s *Signer) note(err error) {
	switch was := s.Err(); {
	case err != nil && was == nil:
		s.logger.Warn("cannot leave a sign of life, so dashboards will not show this server as alive; no ID depends on that", "cause", err)
	case err == nil && was != nil:
		s.logger.Info("leaving signs of life again")
	}
	s.failure.Store(&err)
}

// write costs one reading of the store's clock and one write, as long as the record stays this server's.
func (s *Signer) write(ctx context.Context, attrs map[string]string) error {
	if err := s.place.Member.Status().Refusal; err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	attrs[stored.Owner], attrs[stored.Holder] = s.token, storable(s.holder)
	for spread := 1; ; spread = min(2*spread, maxRecords) {
		if err := s.tryWrite(ctx, attrs, spread); !errors.Is(err, store.ErrConflict) {
			return err
		}
		if err := wait.For(ctx, rand.N(longestConflictDelay)); err != nil {
			return fmt.Errorf("other servers keep taking the free records: %w", err)
		}
	}
}

func (s *Signer) tryWrite(ctx context.Context, attrs map[string]string, spread int) error {
	now, err := s.place.Now(ctx)
	if err != nil {
		return err
	}
	rec := s.last
	if !rec.Exists() {
		if rec, err = s.find(ctx, claim{s.prefix, attrs, !s.hasWritten, spread}, now); err != nil {
			return err
		}
	}
	attrs[seenAttr] = strconv.FormatInt(now.UnixMilli(), 10)
	attrs[uptimeAttr] = strconv.FormatInt(time.Since(s.started).Milliseconds(), 10)
	rec.Mark, rec.Attrs = rec.Mark+1, attrs
	s.last = stored.Record{} // after any failure it looks again, since a mirror may have dropped a store
	if rec.Version, err = s.place.Put(ctx, store.Record(rec)); err == nil {
		s.last, s.hasWritten = rec, true
	}
	return err
}

// find first makes sure that the store still holds the space: a sign must not be the first record of an empty one.
func (s *Signer) find(ctx context.Context, c claim, now time.Time) (stored.Record, error) {
	present, err := s.place.Member.Look(ctx)
	if err != nil {
		return stored.Record{}, err
	}
	if !present.Exists() {
		return stored.Record{}, errNoSpace
	}
	all, err := s.place.All(ctx, s.prefix)
	if err != nil {
		return stored.Record{}, err
	}
	return c.choose(all, now)
}
