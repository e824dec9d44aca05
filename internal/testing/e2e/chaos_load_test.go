//go:build unix

package e2e

import (
	"bytes"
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
	var (
		body bytes.Buffer
		ids  []firn.ID
	)
	for ; !f.over.Load(); time.Sleep(requestGap) {
		space, route := nextSpace(), "/v1/snowflake"
		if space != snowflakes {
			route = "/v1/segment/" + space
		}
		status, err := m.fetch(fmt.Sprint(route, "?count=", count), &body)
		switch {
		case err != nil && (m.leaving.Load() || f.over.Load()):
			return
		case err != nil:
		case status == http.StatusOK:
			if ids, err = appendReply(ids[:0], body.Bytes(), count); err == nil {
				err = f.tally.add(issuer{m.Process.Pid, space}, ids)
				c.served.Add(1)
			}
		case space == bufferedKey && c.served.Load() > 0 && !m.leaving.Load():
			err = fmt.Errorf("status %d with IDs in memory: %s", status, &body)
		case status == http.StatusServiceUnavailable && !strings.Contains(body.String(), "halted"):
			c.mu.Lock()
			c.refusals = append(c.refusals, refusal{time.Now(), body.String()})
			c.mu.Unlock()
		default:
			err = fmt.Errorf("status %d: %s", status, &body)
		}
		if err != nil {
			f.t.Errorf("server %d (%s), %s: %v", m.Process.Pid, m.fate(), route, err)
			return
		}
	}
}

// fate says how the process has ended, if it has or is just about to.
func (m *member) fate() string {
	select {
	case <-m.exited:
		return m.cmd.ProcessState.String()
	case <-time.After(time.Second):
		return "running"
	}
}

// fetch reuses the caller's buffer, since the long form reads gigabytes.
func (m *member) fetch(path string, body *bytes.Buffer) (status int, err error) {
	request, err := http.NewRequest(http.MethodGet, m.URL+path, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Accept", "text/plain")
	response, err := m.Client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body.Reset()
	_, err = body.ReadFrom(response.Body)
	return response.StatusCode, err
}

func appendReply(ids []firn.ID, body []byte, count int) ([]firn.ID, error) {
	var id firn.ID
	for line := range bytes.Lines(body) {
		if err := id.UnmarshalText(line[:len(line)-1]); err != nil {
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
