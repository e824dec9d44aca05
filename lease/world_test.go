package lease_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/testing/clocktest"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

var errCut = errors.New("connection refused")

// A world is one store and its processes, on fake time. It fails the test if an ID repeats.
type world struct {
	*testing.T
	records   atomic.Pointer[store.Memory]
	clock     *clocktest.Clock // the store's
	clockless bool
	hostClock bool // the store's clock is that of whoever asks
	seen      map[firn.ID]bool
}

func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, clock: clocktest.Following(clocktest.Start), seen: map[firn.ID]bool{}}
		w.records.Store(&store.Memory{})
		test(w)
	})
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) record(worker int64) store.Record {
	w.Helper()
	r, err := w.records.Load().Get(w.Context(), "default/worker/"+strconv.FormatInt(worker, 10))
	if err != nil {
		w.Fatal(err)
	}
	return r
}

func (w *world) ceiling(worker int64) time.Time { return time.UnixMilli(w.record(worker).Mark) }

// backup returns a copy of the store, versions included.
func (w *world) backup() *store.Memory {
	records, err := w.records.Load().List(w.Context(), "")
	copied := &store.Memory{}
	for _, r := range records {
		for version := range r.Version {
			r.Version = version
			_, putErr := copied.Put(w.Context(), r)
			err = errors.Join(err, putErr)
		}
	}
	if err != nil {
		w.Fatal(err)
	}
	return copied
}

// A process has its own clock, log and link to the store.
type process struct {
	*lease.Generator
	w     *world
	clock *clocktest.Clock
	last  firn.ID

	cut, hang, loseReplies atomic.Bool
	retryOnce              atomic.Bool                  // as a driver does: the write lands, and its second try conflicts
	staleReads             atomic.Pointer[store.Memory] // for one read
	laggingReads           atomic.Pointer[store.Memory]
	roundTrip              time.Duration // a write takes four
	queueing               atomic.Int64  // before each read and write
	writes                 atomic.Int64

	mu  sync.Mutex
	log bytes.Buffer
}

func (w *world) process() *process {
	return &process{w: w, clock: clocktest.Following(w.clock.Now())}
}

func (w *world) start(opts ...lease.Option) *process {
	w.Helper()
	return w.process().mustStart(opts...)
}

func (p *process) mustStart(opts ...lease.Option) *process {
	p.w.Helper()
	if err := p.start(opts...); err != nil {
		p.w.Fatal(err)
	}
	return p
}

func (p *process) start(opts ...lease.Option) (err error) {
	var st store.Store = p
	if !p.w.clockless {
		st = clockedLink{p}
	}
	opts = append(opts, lease.WithLogger(slog.New(slog.NewTextHandler(p, nil))), func(s *leaseopt.Settings) { s.Clock = p.clock })
	if p.Generator, err = lease.New(p.w.Context(), st, opts...); err == nil {
		p.w.Cleanup(p.crash)
	}
	return err
}

func (p *process) crash() {
	p.cut.Store(true)
	_ = p.Close()
}

// next returns the parts of a new ID, having checked it against all others.
func (p *process) next() snowflake.Parts {
	p.w.Helper()
	id, err := p.NextID(p.w.Context())
	if err != nil || p.w.seen[id] || id <= p.last {
		p.w.Fatalf("got %d after %d (seen before: %t), %v", id, p.last, p.w.seen[id], err)
	}
	p.w.seen[id], p.last = true, id
	return p.Layout().Decode(uint64(id))
}

func (p *process) wantStopped() {
	p.w.Helper()
	if id, err := p.NextID(p.w.Context()); !errors.Is(err, firn.ErrUnavailable) || !errors.Is(p.Ready(), firn.ErrUnavailable) {
		p.w.Fatalf("got %d, %v; ready: %v", id, err, p.Ready())
	}
}

func (p *process) wantLog(text string) {
	p.w.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !strings.Contains(p.log.String(), text) {
		p.w.Errorf("the log lacks %q:\n%s", text, &p.log)
	}
}

func (w *world) wantError(err, kind error, texts ...string) {
	w.Helper()
	if !errors.Is(err, kind) {
		w.Fatalf("got %v, want %v", err, kind)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			w.Errorf("%q lacks %q", err, text)
		}
	}
}

func (p *process) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(line)
}

func (p *process) Get(ctx context.Context, name string) (store.Record, error) {
	if p.cut.Load() {
		return store.Record{}, errCut
	}
	if err := wait.For(ctx, time.Duration(p.queueing.Load())+p.roundTrip); err != nil {
		return store.Record{}, err
	}
	if old := cmp.Or(p.staleReads.Swap(nil), p.laggingReads.Load()); old != nil {
		return old.Get(ctx, name)
	}
	return p.w.records.Load().Get(ctx, name)
}

func (p *process) List(ctx context.Context, prefix string) ([]store.Record, error) {
	if p.cut.Load() {
		return nil, errCut
	}
	return p.w.records.Load().List(ctx, prefix)
}

func (p *process) Put(ctx context.Context, r store.Record) (int64, error) {
	if p.cut.Load() {
		return 0, errCut
	}
	if p.hang.Load() {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	if err := wait.For(ctx, time.Duration(p.queueing.Load())+4*p.roundTrip); err != nil {
		return 0, err
	}
	p.writes.Add(1)
	version, err := p.w.records.Load().Put(ctx, r)
	if p.retryOnce.Swap(false) {
		return 0, store.ErrConflict
	}
	if p.loseReplies.Load() {
		return 0, errCut
	}
	return version, err
}

type clockedLink struct{ *process }

func (l clockedLink) Now(context.Context) (time.Time, error) {
	if l.cut.Load() {
		return time.Time{}, errCut
	}
	if l.w.hostClock {
		return l.clock.Now(), nil
	}
	return l.w.clock.Now(), nil
}

func (l clockedLink) UsesHostClock() bool { return l.w.hostClock }

func layoutNamed(t *testing.T, name string) lease.Option {
	layout, err := snowflake.ParseLayout(name)
	if err != nil {
		t.Fatal(err)
	}
	return lease.WithLayout(layout)
}
