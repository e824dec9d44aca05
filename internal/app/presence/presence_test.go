package presence

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
)

const namespace = "default"

var noLog = slog.New(slog.DiscardHandler)

// A link is one process's way to the store.
type link struct {
	store.Store
	cut   atomic.Bool
	calls atomic.Int64
}

func (l *link) Put(ctx context.Context, rec store.Record) (int64, error) {
	if l.calls.Add(1); l.cut.Load() {
		return 0, lossy.ErrDown
	}
	return l.Store.Put(ctx, rec)
}

func (l *link) List(ctx context.Context, prefix string) ([]store.Record, error) {
	l.calls.Add(1)
	return l.Store.List(ctx, prefix)
}

func enter(t *testing.T, st store.Store) []Place {
	t.Helper()
	member := space.NewMember(st, namespace, "", noLog)
	if _, err := member.Enter(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	return []Place{{records.Store{Store: st, Name: "test"}, member}}
}

type node struct {
	*Signer
	link    *link
	stopped bool
}

// start runs a server that is known by its HTTP address.
func start(t *testing.T, st store.Store, address string) *node {
	n := &node{link: &link{Store: st}}
	n.Signer = Start(enter(t, n.link), namespace, noLog, func() Sign { return Sign{Version: "v1", HTTP: address, Ready: true} })
	t.Cleanup(n.stop)
	return n
}

func (n *node) stop() {
	if !n.stopped {
		n.stopped = true
		n.Stop()
		n.Wait()
	}
}

func (n *node) kill() {
	n.link.cut.Store(true)
	n.stop()
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func read(t *testing.T, r *Reader) Census {
	t.Helper()
	census, err := r.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return census
}

// want takes each listed server as ADDRESS=STATE, in any order.
func want(t *testing.T, r *Reader, servers ...string) {
	t.Helper()
	var got []string
	for _, s := range read(t, r).Servers {
		got = append(got, fmt.Sprint(s.HTTP, s.GRPC, "=", s.State))
	}
	slices.Sort(got)
	if slices.Sort(servers); !slices.Equal(got, servers) {
		t.Fatalf("got %v, want %v", got, servers)
	}
}

func countRecords(st *lossy.Store) int {
	return len(slices.DeleteFunc(st.All(), func(rec store.Record) bool { return !strings.HasPrefix(rec.Name, "default/server/") }))
}

func ms(offset time.Duration) string {
	return strconv.FormatInt(time.Now().Add(offset).UnixMilli(), 10)
}

func TestAServersLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		r := NewReader(enter(t, st), namespace)
		a, b, c := start(t, st, "a"), start(t, st, "b"), start(t, st, "c")
		pass(5 * time.Second)
		want(t, r, "a=ready", "b=ready", "c=ready")

		b.stop()
		c.kill()
		before := a.link.calls.Load()
		pass(time.Minute)
		want(t, r, "a=ready", "b=stopped", "c=silent")
		if calls := a.link.calls.Load() - before; calls != 6 {
			t.Errorf("a minute cost %d writes and listings", calls)
		}
		pass(goneAfter)
		want(t, r, "a=ready", "b=stopped", "c=gone")
		pass(forgetAfter)
		want(t, r, "a=ready")
	})
}

func TestRecordsAreUsedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		end     func(*node)
		address func(int) string
		most    int
	}{
		"deployments":                {(*node).stop, strconv.Itoa, 1},
		"crashes at one address":     {(*node).kill, func(int) string { return "same" }, 1},
		"crashes at ever new places": {(*node).kill, strconv.Itoa, maxSilent + int(silentAfter/time.Second) + 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				st := new(lossy.Store)
				for i := range 300 {
					n := start(t, st, c.address(i))
					pass(time.Second)
					c.end(n)
				}
				if got := countRecords(st); got < 1 || got > c.most {
					t.Errorf("got %d records, want at most %d", got, c.most)
				}
			})
		})
	}
}

func TestClonesThatStartTogetherEachGetARecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		r := NewReader(enter(t, st), namespace)
		const clones = 100
		for range clones {
			start(t, st, "same")
		}
		pass(time.Minute)
		want(t, r, slices.Repeat([]string{"same=ready"}, clones)...)
		if got := countRecords(st); got != clones {
			t.Errorf("got %d records", got)
		}
	})
}

func TestPastTheLimitAServerSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		for n := range maxRecords {
			st.Set(fmt.Sprint("default/server/", n), 1, "owner", strconv.Itoa(n), "state", "ready", "seen", ms(0))
		}
		late := start(t, st, "late")
		if pass(time.Second); !errors.Is(late.Err(), errFull) {
			t.Errorf("got %v", late.Err())
		}
		if pass(time.Minute); late.Err() != nil || countRecords(st) != maxRecords {
			t.Errorf("once the others were silent: %v, with %d records", late.Err(), countRecords(st))
		}
	})
}

func TestSignsOutliveAnOutageARestoreAndAWipe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		r := NewReader(enter(t, st), namespace)
		old := start(t, st, "old")
		pass(time.Second)
		backup := st.Backup()
		old.stop()
		a := start(t, st, "a")
		pass(time.Minute)

		st.SetDown(true)
		pass(time.Minute)
		if _, err := r.Read(t.Context()); err == nil || a.Err() == nil {
			t.Errorf("in an outage a reader got %v and a signer %v", err, a.Err())
		}
		st.SetDown(false)
		pass(retryAfter)
		want(t, r, "a=ready")

		st.Restore(backup)
		want(t, r, "old=silent")
		pass(signEvery + time.Second)
		want(t, r, "a=ready", "old=silent")

		st.Wipe()
		if pass(time.Minute); len(st.All()) > 0 || !errors.Is(a.Err(), errNoSpace) {
			t.Errorf("a wiped store got %v, and the signer %v", st.All(), a.Err())
		}
	})
}

func TestWrongClocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		r := NewReader(enter(t, st), namespace)
		sign := func(name string, skew time.Duration) {
			st.Set("default/server/"+name, 1, "owner", name, "http", name, "state", "ready", "seen", ms(skew))
		}
		sign("ahead", 15*time.Second)
		sign("far-ahead", time.Hour)
		for range 8 {
			sign("behind", -50*time.Second)
			read(t, r)
			pass(3 * time.Second)
		}
		want(t, r, "ahead=silent", "far-ahead=gone", "behind=ready")
	})
}

func TestAStaleReadRevivesNoServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		r := NewReader(enter(t, st), namespace)
		last, earlier := ms(-40*time.Second), ms(-50*time.Second)
		for _, seen := range []string{last, earlier, last} {
			st.Set("default/server/0", 1, "owner", "dead", "http", "dead", "state", "ready", "seen", seen)
			want(t, r, "dead=silent")
			pass(time.Second)
		}
	})
}

func TestWorkersTellOfTheirHolders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st := new(lossy.Store)
		r := NewReader(enter(t, st), namespace)
		hold := func(worker int, holder, address string, age, window time.Duration) {
			st.Set(fmt.Sprint("default/worker/", worker), time.Now().Add(window-age).UnixMilli(), "owner", "x", "holder", holder, "address", address, "renewed", ms(-age))
		}
		st.Set("default/server/0", 1, "owner", "young", "holder", "h pid 1", "address", "young", "state", "ready", "seen", ms(0))
		hold(0, "h pid 1", "young", 0, 5*time.Second)
		hold(2, "h pid 2", "released", time.Second, time.Hour)
		hold(10, "h pid 2", "released", time.Second, time.Hour)
		hold(3, "h pid 3", "released", time.Minute, time.Hour) // the process before it
		hold(4, "h pid 4", "dead", time.Minute, time.Hour)
		hold(5, "h pid 5", "long dead", time.Hour, time.Minute)
		st.Set("default/worker/6", 1, "holder", "h pid 6")
		want(t, r, "young=ready", "released=renewing", "dead=silent")

		pass(6 * time.Second)
		want(t, r, "young=silent", "released=renewing", "dead=silent")
		census := read(t, r)
		if last := census.Servers[2]; !slices.Equal(last.Workers, []int64{2, 10}) || last.Age != 7*time.Second || !census.Renewals[0].Silent {
			t.Errorf("got %+v", census)
		}
	})
}

func FuzzAnySignFitsAStore(f *testing.F) {
	f.Add("a\x00b\xff" + strings.Repeat("订", 200))
	f.Fuzz(func(t *testing.T, text string) {
		size := 0
		for name, value := range (Sign{Version: text, Only: text, HTTP: text, GRPC: text, Trouble: text}).attrs() {
			if size += len(name) + len(value); !utf8.ValidString(value) || strings.Contains(value, "\x00") || size > 2048 {
				t.Fatalf("%s is %q, and makes %d bytes", name, value, size)
			}
		}
	})
}
