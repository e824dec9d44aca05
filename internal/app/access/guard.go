package access

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"log/slog"
	"reflect"
	"sync/atomic"
)

// The refusals.
var (
	ErrNoToken     = errors.New("a token is required")
	ErrWrongToken  = errors.New("the token is wrong")
	ErrForbidden   = errors.New("forbidden")
	ErrRateLimited = errors.New("over the rate")
)

// A digest stands for a secret in lookups, whose time thus tells nothing about the secret.
type digest [sha256.Size]byte

// A Guard knows the tokens for one purpose. A nil Guard lets everyone in. It is safe for concurrent use.
type Guard struct {
	logger  *slog.Logger
	current atomic.Pointer[roll]
}

// A roll is one version of a Guard's tokens. It never changes.
type roll struct {
	callers  map[digest]*Caller
	accounts map[string]*account
}

// NewGuard returns a guard for the tokens, or nil if there are none.
func NewGuard(tokens []Token, logger *slog.Logger) *Guard {
	if len(tokens) == 0 {
		return nil
	}
	g := &Guard{logger: logger}
	g.current.Store(new(roll))
	g.Replace(tokens)
	return g
}

// Replace puts other tokens in force. A name keeps its counts, and what it has used of its rate.
// Only one goroutine at a time may call it.
func (g *Guard) Replace(tokens []Token) {
	old, next := g.current.Load(), &roll{map[digest]*Caller{}, map[string]*account{}}
	for _, token := range tokens {
		shared := next.accounts[token.Name]
		if shared == nil {
			shared = old.accounts[token.Name]
		}
		if shared == nil {
			shared = newAccount(g.logger)
		}
		sum := sha256.Sum256([]byte(token.Secret))
		token.Secret = ""
		caller := old.callers[sum]
		if caller == nil || !reflect.DeepEqual(caller.token, token) {
			caller = &Caller{token: token, digest: sum, account: shared}
		}
		next.callers[sum], next.accounts[token.Name] = caller, shared
	}
	g.current.Store(next)
	for sum, caller := range old.callers {
		if next.callers[sum] != caller {
			caller.outdated.Store(true)
		}
	}
}

// Required reports whether callers must present a token.
func (g *Guard) Required() bool { return g != nil }

// Check returns who has the token, or [ErrNoToken] or [ErrWrongToken]. With a nil Guard the Caller is nil too.
func (g *Guard) Check(presented []byte) (*Caller, error) {
	switch {
	case g == nil:
		return nil, nil
	case len(presented) == 0:
		return nil, ErrNoToken
	}
	if caller := g.current.Load().callers[sha256.Sum256(presented)]; caller != nil {
		return caller, nil
	}
	return nil, ErrWrongToken
}

// Recheck is for a connection that showed its token earlier. It returns the Caller that the token stands for now, or nil.
func (g *Guard) Recheck(c *Caller) *Caller {
	if !c.outdated.Load() {
		return c
	}
	return g.current.Load().callers[c.digest]
}

// Usage is what the tokens of one name have done.
type Usage struct {
	Name                                  string
	Requests, IDs, Forbidden, RateLimited uint64
}

// Usage returns an entry for each name, in no order.
func (g *Guard) Usage() (all []Usage) {
	if g == nil {
		return nil
	}
	for name, a := range g.current.Load().accounts {
		all = append(all, Usage{name, a.requests.Load(), a.ids.Load(), a.forbidden.Load(), a.rateLimited.Load()})
	}
	return all
}

// Bearer returns the token in the value of an Authorization header, or nil.
func Bearer(authorization []byte) []byte {
	scheme, token, _ := bytes.Cut(authorization, []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return nil
	}
	return bytes.TrimSpace(token)
}
