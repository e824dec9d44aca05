package server

import (
	"net"

	"github.com/firn/firn/internal/app/server/grpcapi"
	"github.com/firn/firn/internal/app/server/httpapi"
	"github.com/firn/firn/internal/app/server/respapi"
	"github.com/firn/firn/internal/app/server/service"
)

// A protocol says how to listen for one protocol and how to serve it.
type protocol struct {
	id      service.Protocol
	addr    string   // empty is off
	alpn    []string // offered under TLS
	refusal []byte   // sent to a connection past the limit

	// newServer gets the address that the listener really has.
	newServer func(svc *service.Service, addr net.Addr) protocolServer
}

func protocols(options Options, management *management) []protocol {
	return []protocol{{
		id:      service.HTTP,
		addr:    options.Config.HTTP,
		alpn:    []string{"http/1.1"},
		refusal: httpapi.Refusal(),
		newServer: func(svc *service.Service, addr net.Addr) protocolServer {
			server := httpapi.New(svc, management.handler(svc, addr), options.Logger)
			if options.Config.Certificate != nil {
				server.ShareBuffers()
			}
			return server
		},
	}, {
		id:        service.GRPC,
		addr:      options.Config.GRPC,
		alpn:      []string{"h2"},
		refusal:   grpcapi.Refusal(),
		newServer: func(svc *service.Service, _ net.Addr) protocolServer { return grpcapi.New(svc) },
	}, {
		id:        service.RESP,
		addr:      options.Config.RESP,
		refusal:   respapi.Refusal(),
		newServer: func(svc *service.Service, _ net.Addr) protocolServer { return respapi.New(svc, options.Version) },
	}}
}
