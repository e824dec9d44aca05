package client

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	"github.com/firn/firn"
)

const (
	defaultPort = "7442"

	// refusalTime is how long a server of another space is left alone. After it
	// the address is tried again, since the right server may have taken it back.
	refusalTime = 2 * time.Second
)

// A serverList tells grpc-go which servers there are.
type serverList struct {
	resolver   *manual.Resolver
	serverName string        // if set, the name in every server's certificate
	doubted    chan struct{} // signalled when a connection fails, or a server is refused
	logger     *slog.Logger

	allRefused atomic.Pointer[error] // why one was, while every listed server is

	mu       sync.Mutex
	listed   []string
	inUse    []string // those of listed that grpc-go has
	refusals map[string]refusal
}

type refusal struct {
	cause error
	timer *time.Timer // nil once the address may be tried again
}

func newServerList(config *tls.Config, logger *slog.Logger) *serverList {
	l := &serverList{
		resolver: manual.NewBuilderWithScheme("firn"), doubted: make(chan struct{}, 1), logger: logger, refusals: map[string]refusal{},
	}
	if config != nil {
		l.serverName = config.ServerName
	}
	// With no state at all, calls would wait out their timeout.
	l.resolver.InitialState(resolver.State{})
	l.resolver.ResolveNowCallback = func(resolver.ResolveNowOptions) { l.doubt() }
	return l
}

func (l *serverList) doubt() {
	select {
	case l.doubted <- struct{}{}:
	default:
	}
}

func (l *serverList) empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.listed) == 0
}

// allAmong reports whether every server in use has an entry.
func (l *serverList) allAmong(entries map[string]error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(l.inUse, func(address string) bool { return entries[address] == nil })
}

func (l *serverList) set(addresses []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listed = slices.Compact(slices.Sorted(slices.Values(addresses)))
	maps.DeleteFunc(l.refusals, func(address string, r refusal) bool { return r.timer == nil && !slices.Contains(l.listed, address) })
	l.publish()
}

// refuse takes a server out of use for refusalTime. Once it returns, no new call goes there.
func (l *serverList) refuse(address string, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.refusals[address]
	if last.timer != nil {
		return
	}
	if last.cause == nil || last.cause.Error() != cause.Error() {
		l.logger.Warn("passing over a Firn server", "error", cause)
	}
	l.refusals[address] = refusal{cause, time.AfterFunc(refusalTime, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.refusals[address] = refusal{cause: cause}
		l.publish()
	})}
	l.publish()
	l.doubt()
}

// publish gives grpc-go the listed servers that are not refused. The caller holds l.mu.
func (l *serverList) publish() {
	usable := slices.DeleteFunc(slices.Clone(l.listed), func(address string) bool { return l.refusals[address].timer != nil })
	if len(usable) == 0 && len(l.listed) > 0 {
		l.allRefused.Store(new(l.refusals[l.listed[0]].cause))
	} else {
		defer l.allRefused.Store(nil) // once calls have somewhere to go
	}
	if slices.Equal(usable, l.inUse) {
		return
	}
	l.inUse = usable
	var state resolver.State
	for _, address := range usable {
		state.Endpoints = append(state.Endpoints, resolver.Endpoint{
			Addresses: []resolver.Address{{Addr: address, ServerName: cmp.Or(l.serverName, address), Attributes: addressTag(address)}},
		})
	}
	l.resolver.UpdateState(state)
}

// parseAddress returns address as host:port.
func parseAddress(address string) (string, error) {
	address = strings.TrimSpace(address)
	if strings.ContainsAny(address, "/@") {
		// Not quoted, since a URL may hold a password.
		return "", fmt.Errorf("%w: a server address is the host:port of its gRPC listener, such as localhost:%s, and not a URL",
			firn.ErrInvalid, defaultPort)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), defaultPort
	}
	_, notIP := netip.ParseAddr(host)
	number, badPort := strconv.ParseUint(port, 10, 16)
	if address == "" || notIP != nil && strings.ContainsAny(host, ":, \t") || badPort != nil || number == 0 {
		return "", fmt.Errorf("%w: server address %.80q must be one host:port, such as localhost:%s", firn.ErrInvalid, address, defaultPort)
	}
	return net.JoinHostPort(cmp.Or(host, "localhost"), port), nil
}
