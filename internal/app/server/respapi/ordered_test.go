package respapi

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/testing/rpctest"
	"github.com/firn/firn/segment"
)

// pipeline sends commands in one piece, as clients encode them, and returns the first word of each reply.
func (p *peer) pipeline(commands ...string) string {
	p.t.Helper()
	var text strings.Builder
	for _, command := range commands {
		text.WriteString(encode(strings.Fields(command)...))
	}
	p.send(text.String())
	replies := make([]string, len(commands))
	for i := range replies {
		if replies[i] = p.reply(); replies[i][0] == '-' {
			replies[i], _, _ = strings.Cut(replies[i], " ")
		}
	}
	return strings.Join(replies, " ")
}

func TestPipelinedIncrsOfAnOrderedKeyShareAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		commands, want string
		writes, next   int64
	}{
		"alone":          {"INCR a,INCR a,INCRBY a 10,incr a", ":2 :3 :13 :14", 1, 15},
		"among others":   {"INCR a,EXPIRE a 9,INCR b,INCR order,PING,INCR a,INCR b", ":2 :1 :2 :2 +PONG :3 :3", 2, 4},
		"among mistakes": {"INCR a,INCRBY a 0,INCR nope,INCR a,INCR a 5,INCR a", ":2 -ERR -NOKEY :3 -ERR :4", 2, 5},
		"in MULTI":       {"MULTI,INCR a,INCR a,EXEC", "+OK +QUEUED +QUEUED *2 :2 :3", 1, 4},
		"discarded":      {"INCR a,MULTI,INCR a,DISCARD", ":2 +OK +QUEUED +OK", 1, 3},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeTime(t, "", plain, func(f *fixture, p *peer) {
				f.store.Define(f.t, "a", segment.Spec{Ordered: true})
				f.store.Define(f.t, "b", segment.Spec{Ordered: true})
				p.expect("INCR a", ":1", "INCR b", ":1", "INCR order", ":1")
				before := f.store.Writes.Load()
				got := p.pipeline(strings.Split(c.commands, ",")...)
				if writes := f.store.Writes.Load() - before; got != c.want || writes != c.writes {
					f.t.Errorf("got %q in %d writes, want %q in %d", got, writes, c.want, c.writes)
				}

				// The connection has kept nothing: another server finds no gap, and the next INCR is above its ID.
				elsewhere, err := f.store.Keys(f.t).Key(f.t.Context(), "a")
				rpctest.Must(f.t, err)
				if id, err := elsewhere.NextID(f.t.Context()); int64(id) != c.next {
					f.t.Errorf("another server got %d, %v; want %d", id, err, c.next)
				}
				p.expect("INCR a", fmt.Sprint(":", c.next+1))
			})
		})
	}
}

func TestAPipelineGetsTheLastIDsOfAnOrderedKey(t *testing.T) {
	onFakeTime(t, "", plain, func(f *fixture, p *peer) {
		f.store.Define(f.t, "a", segment.Spec{Ordered: true, Max: 5})
		got := p.pipeline("INCR a", "INCRBY a 9", "INCRBY a 2", "INCR a", "INCR a", "INCR a", "INCR a")
		if want := ":1 -EXHAUSTED :3 :4 :5 -EXHAUSTED -EXHAUSTED"; got != want {
			f.t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAPipelineWaitsOnlyOnceForAStoreThatIsAway(t *testing.T) {
	onFakeTime(t, "", plain, func(f *fixture, p *peer) {
		f.store.Define(f.t, "a", segment.Spec{Ordered: true})
		p.expect("INCR a", ":1", "INCR order", ":1")
		time.Sleep(time.Second)
		f.store.Away.Store(true)
		began := time.Now()
		p.send(encode("INCR", "order") + strings.Repeat(encode("INCR", "a"), 50))
		if got := p.reply(); got != ":2" || time.Since(began) > 0 {
			f.t.Errorf("the plain key in front answered %q after %v", got, time.Since(began))
		}
		for range 50 {
			if got := p.reply(); !strings.HasPrefix(got, "-TRYAGAIN") || time.Since(began) > service.MaxWait {
				f.t.Fatalf("got %q after %v", got, time.Since(began))
			}
		}
		f.store.Away.Store(false)
		p.expect("INCR a", ":2")
	})
}
