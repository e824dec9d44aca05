package access

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A Caller is whoever has shown a token. A nil Caller is anyone on a server without tokens, and may do everything.
type Caller struct {
	token    Token // without its secret
	digest   digest
	account  *account
	outdated atomic.Bool // the token has been changed or removed
}

// An account is what the tokens of one name share.
type account struct {
	requests, ids, forbidden, rateLimited atomic.Uint64

	logger *slog.Logger
	warn   rate.Sometimes

	// spent is how much of the burst was used up at spentAt. It falls at the rate.
	mu      sync.Mutex
	spent   float64
	spentAt time.Time
}

func newAccount(logger *slog.Logger) *account {
	return &account{logger: logger, warn: rate.Sometimes{Interval: time.Minute}}
}

// Name returns the token's name, or "" for a nil Caller.
func (c *Caller) Name() string {
	if c == nil {
		return ""
	}
	return c.token.Name
}

// ReadOnly reports whether the caller has an admin token that changes nothing.
func (c *Caller) ReadOnly() bool { return c != nil && c.token.ReadOnly }

// HasRate reports whether the caller's IDs are rationed.
func (c *Caller) HasRate() bool { return c != nil && c.token.Rate > 0 }

// A Want is a request for Least to Most IDs of a key, or of snowflake IDs. With both 0 it only asks about the key.
type Want struct {
	Snowflake   bool
	Key         []byte
	Least, Most int
}

// Admit returns how many IDs the caller may be given, or [ErrForbidden] or [ErrRateLimited].
// Those count against its rate until [Caller.Settle] gives them back.
func (c *Caller) Admit(want Want) (int, error) {
	if c == nil {
		return want.Most, nil
	}
	t := &c.token
	switch {
	case !t.covers(want):
		what := "snowflake IDs"
		if !want.Snowflake {
			what = fmt.Sprintf("key %.80q", string(want.Key))
		}
		return 0, c.refuse(&c.account.forbidden, fmt.Errorf("%w: token %s is not for %s", ErrForbidden, t.Name, what))
	case t.Rate == 0:
		return want.Most, nil
	case int64(want.Least) > t.Burst:
		return 0, c.refuse(&c.account.forbidden, fmt.Errorf("%w: token %s may take at most %d IDs at once: ask for fewer, or raise its burst", ErrForbidden, t.Name, t.Burst))
	}
	if n, ok := c.account.spend(t, want.Least, want.Most); ok {
		return n, nil
	}
	return 0, c.refuse(&c.account.rateLimited, fmt.Errorf("%w: token %s may take %d IDs a second: retry later", ErrRateLimited, t.Name, t.Rate))
}

// AdmitChange returns [ErrForbidden] if the caller's admin token is read-only.
func (c *Caller) AdmitChange() error {
	if !c.ReadOnly() {
		return nil
	}
	return c.refuse(&c.account.forbidden, fmt.Errorf("%w: admin token %s is read-only", ErrForbidden, c.token.Name))
}

// Settle ends a request, which was admitted for some IDs and was given some or none of them.
func (c *Caller) Settle(admitted, given int) {
	if c == nil {
		return
	}
	a := c.account
	a.requests.Add(1)
	a.ids.Add(uint64(given))
	if given < admitted && c.token.Rate > 0 {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.spent = max(a.spent-float64(admitted-given), 0)
	}
}

func (t *Token) covers(want Want) bool {
	switch {
	case !t.Snowflake && t.Prefixes == nil:
		return true
	case want.Snowflake:
		return t.Snowflake
	}
	return slices.ContainsFunc(t.Prefixes, func(prefix string) bool {
		return len(want.Key) >= len(prefix) && string(want.Key[:len(prefix)]) == prefix
	})
}

func (a *account) spend(t *Token, least, most int) (int, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	a.spent, a.spentAt = max(min(a.spent, float64(t.Burst))-now.Sub(a.spentAt).Seconds()*float64(t.Rate), 0), now
	left := int(float64(t.Burst) - a.spent)
	if left < least {
		return 0, false
	}
	// IDs that are fetched ahead get only half of what is left, so the token's other callers get their turn.
	n := min(most, max(least, left/2))
	a.spent += float64(n)
	return n, true
}

func (c *Caller) refuse(count *atomic.Uint64, err error) error {
	count.Add(1)
	c.account.warn.Do(func() { c.account.logger.Warn("refused a caller", "token", c.token.Name, "error", err) })
	return err
}
