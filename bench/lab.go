//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

// benchKey is the key that redis-benchmark increments, so it serves for every protocol.
const benchKey = "counter:__rand_int__"

// A lab holds what the sections share, and what they have found.
type lab struct {
	ctx     context.Context
	dir     string
	rounds  int
	soakFor time.Duration

	binary   string
	env      []string // added for the servers that are started
	cleanups []func()

	results      []result
	observations []observation
}

// An observation is a figure of Firn's alone.
type observation struct{ what, value, target string }

func (l *lab) runSection(s section) {
	defer func() {
		for _, cleanup := range slices.Backward(l.cleanups) {
			cleanup()
		}
		l.cleanups = nil
	}()
	s.run(l)
}

func (l *lab) atSectionEnd(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *lab) observe(what, target, format string, args ...any) {
	l.observations = append(l.observations, observation{what, fmt.Sprintf(format, args...), target})
}

func (l *lab) newDir() string { return must(os.MkdirTemp(l.dir, "")) }

func (l *lab) newStoreURL() string { return "sqlite:" + filepath.Join(l.newDir(), "firn.db") }

func (l *lab) open(url string) store.Store {
	conn := must(storeurl.Open(l.ctx, url, nil))
	l.atSectionEnd(func() { check(conn.Close()) })
	return conn.Store
}

func (l *lab) leased(opts ...lease.Option) *lease.Generator {
	g := must(lease.New(l.ctx, l.open(l.newStoreURL()), opts...))
	l.atSectionEnd(func() { check(g.Close()) })
	return g
}

// createKey makes benchKey with the default step, which the rate then raises.
func (l *lab) createKey(st store.Store) *segment.Key {
	keys := must(segment.New(st))
	l.atSectionEnd(func() { check(keys.Close()) })
	check(keys.Create(l.ctx, benchKey, 1, segment.DefaultStep))
	return must(keys.Key(l.ctx, benchKey))
}
