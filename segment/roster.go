package segment

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/firn/firn/internal/ledger"
)

const (
	// An Allocator holds IDs for at most maxKeys, and for at most maxMembers that families created.
	maxKeys    = 100_000
	maxMembers = 50_000

	// One eviction takes this share of the limit, so that its sorting is rare.
	evictionDivisor = 10

	// maxSpellings is how many names are remembered for one key of a ledger
	// that ignores letter case, where callers could invent them without end.
	maxSpellings = 8
)

// A roster has the keys that an allocator holds IDs for.
//
// An evicted Key may still be in a caller's hands. It then stays the one Key of its
// name, so that the process's IDs keep rising, and comes back at its next use.
type roster struct {
	alloc  *Allocator
	byName sync.Map // string to *Key

	mu      sync.Mutex // comes before any key's
	keys    []*Key     // appended to or replaced, never changed
	members int
	evicted map[string]weak.Pointer[Key]
	dropped familySums // the counts of evicted keys
}

func (r *roster) get(name string) *Key {
	found, _ := r.byName.Load(name)
	k, _ := found.(*Key)
	return k
}

func (r *roster) all() []*Key {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys
}

// hold returns the one Key for entry, which was found under name.
func (r *roster) hold(name string, entry ledger.Entry) (*Key, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	k := cmp.Or(r.get(entry.Name), r.evicted[entry.Name].Value())
	if k == nil {
		k = newKey(r.alloc, entry)
	}
	if err := r.add(k); err != nil {
		return nil, err
	}
	if r.get(name) == nil && len(k.spellings) < maxSpellings {
		k.spellings = append(k.spellings, name)
		r.byName.Store(name, k)
	}
	return k, nil
}

// readmit takes back an evicted key.
func (r *roster) readmit(k *Key) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.add(k)
}

func (r *roster) add(k *Key) error {
	switch {
	case r.alloc.life.Err() != nil:
		return errClosed
	case r.get(k.name) == k:
		return nil
	case k.isMember() && r.members >= maxMembers:
		r.evict(maxMembers/evictionDivisor, (*Key).isMember)
	case len(r.keys) >= maxKeys:
		r.evict(maxKeys/evictionDivisor, func(*Key) bool { return true })
	}
	r.returnCounts(k)
	k.mu.Lock()
	k.evicted, k.usedAt = false, r.alloc.watch.order.Add(1)
	k.mu.Unlock()
	delete(r.evicted, k.name)
	r.keys = append(r.keys, k)
	r.byName.Store(k.name, k)
	if k.isMember() {
		r.members++
	}
	return nil
}

// evict drops the n longest idle of the keys that qualify.
func (r *roster) evict(n int, qualifies func(*Key) bool) {
	type candidate struct {
		key    *Key
		usedAt uint64
	}
	var candidates []candidate
	for _, k := range r.keys {
		if qualifies(k) {
			k.mu.Lock()
			candidates = append(candidates, candidate{k, k.usedAt})
			k.mu.Unlock()
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.usedAt, b.usedAt) })
	gone := make(map[*Key]bool, n)
	for i := 0; i < len(candidates) && len(gone) < n; i++ {
		if k := candidates[i].key; k.evict() {
			gone[k] = true
			r.remove(k)
		}
	}
	r.keys = slices.DeleteFunc(slices.Clone(r.keys), func(k *Key) bool { return gone[k] })
}

func (r *roster) remove(k *Key) {
	r.keepCounts(k)
	r.alloc.watch.forget(k)
	for _, name := range append(k.spellings, k.name) {
		r.byName.Delete(name)
	}
	if k.spellings = nil; k.isMember() {
		r.members--
	}
	if r.evicted == nil {
		r.evicted = map[string]weak.Pointer[Key]{}
	}
	r.evicted[k.name] = weak.Make(k)
	if !k.hasCleanup {
		k.hasCleanup = true
		// The roster can reach k again once it is back, and a strong pointer would then keep both for ever.
		owner := weak.Make(r.alloc)
		runtime.AddCleanup(k, func(name string) {
			if alloc := owner.Value(); alloc != nil {
				alloc.held.forget(name)
			}
		}, k.name)
	}
}

func (r *roster) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.evicted[name].Value() == nil {
		delete(r.evicted, name)
	}
}

// evict drops the key's IDs, unless it is busy. A halted key stays, since another system's table cannot note its halt.
func (k *Key) evict() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.evicted = !k.fetching && k.waiters.Len() == 0 && !k.halted; k.evicted {
		k.void()
	}
	return k.evicted
}
