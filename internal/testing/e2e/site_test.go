package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

const (
	// siteStep is small, so that a key's first calls each reserve a range.
	siteStep = 100

	keyCallGap       = 10 * time.Millisecond
	snowflakeCallGap = 20 * time.Millisecond
)

// A site is the servers of one ID space, each under load from its start to its
// end. Every ID goes into its tally. No call is tried twice, so every failure shows.
type site struct {
	*machine
	name  string
	batch int32 // IDs a call for a key; one for snowflake IDs takes ten times as many
	tally *tally
	ever  []*busyServer
}

// newSite returns a site with no servers yet, whose processes get the variables.
func newSite(t *testing.T, name string, env ...string) *site {
	return &site{machine: newMachine(t, "FIRN_LOG_LEVEL=debug").With(env...), name: name, batch: 50, tally: newTally()}
}

// numberedKeys returns prefix-0, prefix-1 and so on.
func numberedKeys(prefix string, count int) (keys []string) {
	for n := range count {
		keys = append(keys, fmt.Sprint(prefix, "-", n))
	}
	return keys
}

// openStore gives the test its own connection to a store, which need not be durable.
func openStore(t testing.TB, url string) store.Store {
	t.Helper()
	conn, err := storeurl.OpenWith(t.Context(), url, storeurl.Options{Logger: silent, Mirrored: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.Store
}

// createKeys spares a process for each key.
func createKeys(t testing.TB, st store.Store, start int64, keys []string) {
	t.Helper()
	allocator, err := segment.New(st, segment.WithLogger(silent))
	if err != nil {
		t.Fatal(err)
	}
	defer allocator.Close()
	for _, key := range keys {
		if err := allocator.Create(t.Context(), key, start, siteStep); err != nil {
			t.Fatal(err)
		}
	}
}

// A busyServer has one caller for snowflake IDs, and one that goes round its keys.
type busyServer struct {
	*server
	keys    atomic.Pointer[[]string]
	loops   [2]callLoop
	callers sync.WaitGroup
	idle    atomic.Bool // the callers are to end
	killed  atomic.Bool

	mu       sync.Mutex
	failures []error
}

// A callLoop numbers its rounds from 1.
type callLoop struct {
	begun, ended atomic.Int64
	lastWhole    atomic.Int64 // the latest in which no call failed
}

// serve starts "firn serve args..." and puts it under load.
func (s *site) serve(keys []string, args ...string) *busyServer {
	s.t.Helper()
	b := &busyServer{server: s.Serve(args...)}
	b.askFor(keys)
	conn, err := grpc.NewClient(b.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDisableRetry())
	if err != nil {
		s.t.Fatal(err)
	}
	rpc := firnpb.NewIDServiceClient(conn)
	b.callers.Go(func() { s.call(b, rpc, &b.loops[0], func() []string { return []string{snowflakes} }) })
	b.callers.Go(func() { s.call(b, rpc, &b.loops[1], func() []string { return *b.keys.Load() }) })
	s.t.Cleanup(func() {
		b.kill()
		conn.Close()
	})
	s.ever = append(s.ever, b)
	return b
}

// askFor sets the keys of the next rounds.
func (b *busyServer) askFor(groups ...[]string) {
	keys := slices.Concat(groups...)
	b.keys.Store(&keys)
}

func (s *site) call(b *busyServer, rpc firnpb.IDServiceClient, loop *callLoop, spaces func() []string) {
	var ids []firn.ID
	for !b.idle.Load() {
		round, whole := loop.begun.Add(1), true
		for _, space := range spaces() {
			reply, err := s.request(rpc, space)
			if err == nil {
				ids = ids[:0]
				for _, id := range reply.Ids {
					ids = append(ids, firn.ID(id))
				}
				if err := s.tally.add(issuer{b.Process.Pid, space}, ids); err != nil {
					s.t.Errorf("%s: %v", s.name, err)
					return
				}
			} else if whole = false; !b.killed.Load() {
				b.mu.Lock()
				b.failures = append(b.failures, fmt.Errorf("%s, server %d, %s: %w", time.Now().Format(time.StampMilli), b.Process.Pid, space, err))
				b.mu.Unlock()
			}
			if b.idle.Load() {
				return
			}
		}
		if loop.ended.Store(round); whole {
			loop.lastWhole.Store(round)
		}
	}
}

func (s *site) request(rpc firnpb.IDServiceClient, space string) (*firnpb.IDs, error) {
	if space == snowflakes {
		time.Sleep(snowflakeCallGap)
		return rpc.Snowflake(s.t.Context(), &firnpb.SnowflakeRequest{Count: new(10 * s.batch)})
	}
	time.Sleep(keyCallGap)
	return rpc.Segment(s.t.Context(), &firnpb.SegmentRequest{Key: space, Count: &s.batch})
}

// kill ends the server as kill -9 does, with calls in progress.
func (b *busyServer) kill() {
	b.killed.Store(true)
	b.Kill()
	b.rest()
}

// rest takes the load off, as a load balancer does before a restart.
func (b *busyServer) rest() {
	b.idle.Store(true)
	b.callers.Wait()
}

func (b *busyServer) failedCalls() []error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.failures)
}

// running returns the servers that are under load.
func (s *site) running() []*busyServer {
	return slices.DeleteFunc(slices.Clone(s.ever), func(b *busyServer) bool { return b.idle.Load() })
}

// awaitService waits until every running server has served a whole new round.
func (s *site) awaitService() {
	s.t.Helper()
	s.awaitRound("serves every call", func(loop *callLoop) int64 { return loop.lastWhole.Load() })
}

// awaitAnswers is awaitService where calls may fail.
func (s *site) awaitAnswers() {
	s.t.Helper()
	s.awaitRound("answers every call", func(loop *callLoop) int64 { return loop.ended.Load() })
}

func (s *site) awaitRound(what string, reached func(*callLoop) int64) {
	s.t.Helper()
	begun := map[*callLoop]int64{}
	for _, b := range s.running() {
		for i := range b.loops {
			begun[&b.loops[i]] = b.loops[i].begun.Load()
		}
	}
	for loop, round := range begun {
		eventually(s.t, s.name+": each server "+what, func() bool { return reached(loop) > round || s.t.Failed() })
	}
	if s.t.Failed() {
		s.t.FailNow()
	}
}

// logged reports whether any server, running or not, has logged the message.
func (s *site) logged(message string) bool {
	return slices.ContainsFunc(s.ever, func(b *busyServer) bool { return strings.Contains(b.Log(), message) })
}

// requireNoRepeat ends the load. It also fails if two servers shared a worker, and just never met in one tick.
func (s *site) requireNoRepeat() {
	s.t.Helper()
	for _, b := range s.ever {
		b.rest()
	}
	if err := s.tally.findRepeat(); err != nil {
		s.t.Errorf("%s: %v", s.name, err)
	}
	turns := s.tally.turns()
	for _, b := range s.ever {
		if pid, claims := b.Process.Pid, strings.Count(b.Log(), logClaimed); turns[pid] > claims {
			s.t.Errorf("%s: server %d shared a worker: it claimed %d, but began to use one %d times", s.name, pid, claims, turns[pid])
		}
	}
}

// requireUnharmed is requireNoRepeat for a site at which no call may have failed, and no alarm gone off.
func (s *site) requireUnharmed() {
	s.t.Helper()
	s.requireNoRepeat()
	for _, b := range s.ever {
		if failures := b.failedCalls(); len(failures) > 0 {
			s.t.Errorf("%s: %d calls failed, the first at %v", s.name, len(failures), failures[0])
		}
	}
	for _, alarm := range []string{logLoss, logHalted} {
		if s.logged(alarm) {
			s.t.Errorf("%s: a server has logged %q", s.name, alarm)
		}
	}
}
