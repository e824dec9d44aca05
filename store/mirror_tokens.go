package store

import (
	"slices"
	"sync"

	"github.com/firn/firn/internal/names"
)

// versions holds a record's version in each store of a mirror.
type versions [2]int64

// unwritten is the version in a store that is no longer written to.
const unwritten = -1

const (
	// tokensPerName lets a caller write over what it read although a listing has seen the record since.
	tokensPerName = 4

	// At least this many names are remembered, and at most twice as many. Keys count apart, so that
	// a flood of them pushes out no worker's token. A key's own is needed only from a read to its write.
	rememberedNames = 1 << 17
	rememberedKeys  = 1 << 14
)

// tokens gives a mirror's callers one number for two versions. They do not fit
// into one int64, and a sum would not do: a store that went back reuses versions.
// A token stays the same while its versions do, and a new one is above all before it.
type tokens struct {
	mu           sync.Mutex
	last         int64
	keys, others tokenTable
}

type tokenTable struct{ recent, older map[string][]token }

func (t *tokens) tableOf(name string) (_ *tokenTable, size int) {
	if _, kind := names.Split(name); kind.Counts() {
		return &t.keys, rememberedKeys
	}
	return &t.others, rememberedNames
}

type token struct {
	number int64
	at     versions
}

// issue returns the token for a record's versions.
func (t *tokens) issue(name string, at versions) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	table, size := t.tableOf(name)
	known := table.of(name)
	i := slices.IndexFunc(known, func(old token) bool { return old.at == at })
	if i < 0 {
		if len(known) == tokensPerName {
			known = slices.Delete(known, 0, 1)
		}
		t.last++
		i, known = len(known), append(known, token{t.last, at})
	}
	if table.recent == nil || len(table.recent) >= size {
		table.recent, table.older = map[string][]token{}, table.recent
	}
	table.recent[name] = known
	return known[i].number
}

// versions returns what a token stands for, unless it is forgotten or was never issued for the name.
func (t *tokens) versions(name string, number int64) (at versions, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	table, _ := t.tableOf(name)
	for _, old := range table.of(name) {
		if old.number == number {
			return old.at, true
		}
	}
	return at, false
}

func (t *tokenTable) of(name string) []token {
	if known, ok := t.recent[name]; ok {
		return known
	}
	return t.older[name]
}
