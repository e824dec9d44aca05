package store

import (
	"cmp"
	"slices"
	"sync"
)

// versions holds a record's version in each store of a mirror.
type versions [2]int64

// unwritten is the version in a store that is no longer written to.
const unwritten = -1

const (
	// tokensPerName lets a caller write over what it read although a listing has seen the record since.
	tokensPerName = 4

	// At least this many names are remembered, and at most twice as many.
	rememberedNames = 1 << 17

	// pagedNames is the same for names that only pages have shown. It covers the largest page.
	pagedNames = 1 << 14
)

// tokens gives a mirror's callers one number for two versions. They do not fit
// into one int64, and a sum would not do: a store that went back reuses versions.
// A token stays the same while its versions do, and a new one is above all before it.
type tokens struct {
	mu            sync.Mutex
	last          int64
	recent, older map[string][]token

	// Pages have a table of their own, so that a long walk pushes out no token that a writer holds.
	recentPaged, olderPaged map[string]token
}

type token struct {
	number int64
	at     versions
}

// issue returns the token for a record's versions.
func (t *tokens) issue(name string, at versions) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.of(name)
	i := slices.IndexFunc(known, func(old token) bool { return old.at == at })
	if i < 0 {
		if len(known) == tokensPerName {
			known = slices.Delete(known, 0, 1)
		}
		i, known = len(known), append(known, t.pagedOrNew(name, at))
	}
	if t.recent == nil || len(t.recent) >= rememberedNames {
		t.recent, t.older = map[string][]token{}, t.recent
	}
	t.recent[name] = known
	return known[i].number
}

// issueForPage is issue for a record on a page. A token that is new is forgotten sooner.
func (t *tokens) issueForPage(name string, at versions) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, old := range t.of(name) {
		if old.at == at {
			return old.number
		}
	}
	issued := t.pagedOrNew(name, at)
	if t.recentPaged == nil || len(t.recentPaged) >= pagedNames {
		t.recentPaged, t.olderPaged = map[string]token{}, t.recentPaged
	}
	t.recentPaged[name] = issued
	return issued.number
}

func (t *tokens) pagedOrNew(name string, at versions) token {
	if old := t.paged(name); old.number != 0 && old.at == at {
		return old
	}
	t.last++
	return token{t.last, at}
}

func (t *tokens) paged(name string) token { return cmp.Or(t.recentPaged[name], t.olderPaged[name]) }

// versions returns what a token stands for, unless it is forgotten or was never issued for the name.
func (t *tokens) versions(name string, number int64) (at versions, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, old := range t.of(name) {
		if old.number == number {
			return old.at, true
		}
	}
	if old := t.paged(name); old.number == number {
		return old.at, true
	}
	return at, false
}

func (t *tokens) of(name string) []token {
	if known, ok := t.recent[name]; ok {
		return known
	}
	return t.older[name]
}
