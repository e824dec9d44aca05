package client

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	"github.com/firn/firn"
)

const defaultPort = "7442"

// A serverList tells grpc-go which servers there are.
type serverList struct {
	resolver   *manual.Resolver
	serverName string        // if set, the name in every server's certificate
	doubted    chan struct{} // signalled when a connection fails
	current    atomic.Pointer[[]string]
}

func newServerList(config *tls.Config) *serverList {
	l := &serverList{resolver: manual.NewBuilderWithScheme("firn"), doubted: make(chan struct{}, 1)}
	if config != nil {
		l.serverName = config.ServerName
	}
	l.current.Store(new([]string))
	// With no state at all, calls would wait out their timeout.
	l.resolver.InitialState(resolver.State{})
	l.resolver.ResolveNowCallback = func(resolver.ResolveNowOptions) {
		select {
		case l.doubted <- struct{}{}:
		default:
		}
	}
	return l
}

func (l *serverList) empty() bool { return len(*l.current.Load()) == 0 }

func (l *serverList) set(addresses []string) {
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	if slices.Equal(addresses, *l.current.Swap(&addresses)) {
		return
	}
	var state resolver.State
	for _, address := range addresses {
		state.Endpoints = append(state.Endpoints, resolver.Endpoint{
			Addresses: []resolver.Address{{Addr: address, ServerName: cmp.Or(l.serverName, address)}},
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
