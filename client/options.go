package client

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
)

const (
	// defaultTimeout outlasts pingAfter plus pingTimeout, so a call survives a frozen server.
	defaultTimeout = 15 * time.Second

	defaultMaxAge = time.Second
	longestMaxAge = time.Hour
)

// An Option changes a setting of [New] or [Discover].
type Option func(*settings)

type settings struct {
	token     string
	tls       *tls.Config
	timeout   time.Duration
	maxAge    time.Duration
	namespace string
	space     *string
	logger    *slog.Logger
}

// WithToken sends the servers' token with each call. Without [WithTLS] it
// travels in the clear. Space around it, such as a file's last newline, is dropped.
func WithToken(token string) Option { return func(s *settings) { s.token = strings.TrimSpace(token) } }

// WithTLS connects over TLS; nil trusts the system's roots. Each server's
// certificate must name the host in its address, or config.ServerName if that is set.
func WithTLS(config *tls.Config) Option {
	return func(s *settings) { s.tls = cmp.Or(config, new(tls.Config)) }
}

// WithTimeout bounds a call and all its retries. The default is 15 seconds.
// A context that ends sooner wins.
func WithTimeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// WithMaxAge says how old an ID of [Client.LocalSnowflake] may be, from 0 to an hour. The default is a second.
// At 0 none is held: each call waits for a server, and calls that wait together share a request.
func WithMaxAge(d time.Duration) Option { return func(s *settings) { s.maxAge = d } }

// WithNamespace names the namespace whose servers [Discover] finds. The default is "default".
func WithNamespace(name string) Option { return func(s *settings) { s.namespace = name } }

// WithSpace takes IDs only from servers of the named ID space, as `firn store init`
// prints it. Every reply is checked. A server of another space, or one that names
// none, is passed over, and a call that finds no other gets [firn.ErrMismatch].
// So does [Discover], if its store does not hold that space.
func WithSpace(name string) Option { return func(s *settings) { s.space = &name } }

// WithLogger replaces [slog.Default]. It hears of servers of another space, and
// of failures to list the servers or to fetch IDs ahead.
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.logger = logger } }

func applyOptions(opts []Option) (settings, error) {
	s := settings{timeout: defaultTimeout, maxAge: defaultMaxAge, namespace: names.DefaultNamespace}
	for _, opt := range opts {
		opt(&s)
	}
	s.logger = cmp.Or(s.logger, slog.Default())
	if s.timeout <= 0 {
		return s, fmt.Errorf("%w: the timeout must be above 0, not %s", firn.ErrInvalid, s.timeout)
	}
	if s.maxAge < 0 || s.maxAge > longestMaxAge {
		return s, fmt.Errorf("%w: the max age must be 0 to %s, not %s", firn.ErrInvalid, longestMaxAge, s.maxAge)
	}
	if strings.ContainsFunc(s.token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s, fmt.Errorf("%w: gRPC can carry only a token of printable ASCII", firn.ErrInvalid)
	}
	if s.space != nil {
		name, err := space.ParseName(*s.space)
		if err != nil {
			return s, err
		}
		s.space = &name
	}
	return s, names.CheckNamespace(s.namespace)
}
