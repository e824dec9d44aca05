//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn"
)

const (
	// bufferedKey has so large a step that a server's first range outlasts the test.
	bufferedKey = "order"

	// A key's ranges soon grow too long for the store to be asked during a fault.
	// So all servers move on to another new key each second, and race for its first ranges.
	contestedKeys  = 90
	contestedBatch = 100

	requestGap = 100 * time.Millisecond
)

func contestedKey(n int) string { return fmt.Sprint("contested-", n%contestedKeys) }

// A member is one server of a fleet, with its callers.
type member struct {
	*server
	snowflake, buffered, contested caller

	leaving atomic.Bool // set before the process is ended
}

// A caller sends one request after another, so its IDs have to rise.
type caller struct {
	served atomic.Int64

	mu       sync.Mutex
	refusals []refusal
}

type refusal struct {
	at   time.Time // when the reply was in
	body string
}

func (c *caller) refusedSince(since time.Time) []refusal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.refusals), func(r refusal) bool { return r.at.Before(since) })
}

// load puts a server under load until it or the test ends.
func (f *fleet) load(s *server) *member {
	m := &member{server: s}
	f.callers.Go(func() { f.call(m, &m.snowflake, f.batch, func() string { return snowflakes }) })
	f.callers.Go(func() { f.call(m, &m.buffered, f.batch, func() string { return bufferedKey }) })
	f.callers.Go(func() {
		f.call(m, &m.contested, contestedBatch, func() string { return contestedKey(int(time.Since(f.began).Seconds())) })
	})
	return m
}

func (f *fleet) call(m *member, c *caller, count int, nextSpace func() string) {
	var ids []firn.ID
	for ; !f.over.Load(); time.Sleep(requestGap) {
		space, route := nextSpace(), "/v1/snowflake"
		if space != snowflakes {
			route = "/v1/segment/" + space
		}
		r, err := m.Try(http.MethodGet, fmt.Sprint(route, "?count=", count), "", "Accept: text/plain")
		switch {
		case err != nil && (m.leaving.Load() || f.over.Load()):
			return
		case err != nil:
		case r.Status != http.StatusOK && space == bufferedKey && c.served.Load() > 0 && !m.leaving.Load():
			err = fmt.Errorf("status %d with IDs in memory: %s", r.Status, r.Body)
		case r.Status == http.StatusServiceUnavailable && !strings.Contains(r.Body, "halted"):
			c.mu.Lock()
			c.refusals = append(c.refusals, refusal{time.Now(), r.Body})
			c.mu.Unlock()
		case r.Status != http.StatusOK:
			err = fmt.Errorf("status %d: %s", r.Status, r.Body)
		default:
			if ids, err = appendReply(ids[:0], r.Body, count); err == nil {
				err = f.tally.add(issuer{m.Process.Pid, space}, ids)
				c.served.Add(1)
			}
		}
		if err != nil {
			f.t.Errorf("server %d, %s: %v", m.Process.Pid, route, err)
			return
		}
	}
}

func appendReply(ids []firn.ID, body string, count int) ([]firn.ID, error) {
	for line := range strings.Lines(body) {
		id, err := firn.ParseID(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	if len(ids) != count {
		return nil, fmt.Errorf("got %d IDs, want %d", len(ids), count)
	}
	return ids, nil
}

// awaitService waits until each caller of the members has been served a few more times.
func (f *fleet) awaitService(members ...*member) {
	f.t.Helper()
	const more = 3
	enough := map[*caller]int64{}
	for _, m := range members {
		for _, c := range []*caller{&m.snowflake, &m.buffered, &m.contested} {
			enough[c] = c.served.Load() + more
		}
	}
	for c := range enough {
		eventually(f.t, "every server issues every kind of ID", func() bool { return c.served.Load() >= enough[c] || f.t.Failed() })
	}
	if f.t.Failed() {
		f.t.FailNow()
	}
}
