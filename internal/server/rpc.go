package server

import (
	"net"

	"github.com/firn/firn/internal/server/grpcapi"
	"github.com/firn/firn/internal/server/respapi"
	"github.com/firn/firn/internal/server/service"
)

// rpcProtocols lists the protocols that are served beside HTTP.
func rpcProtocols(options Options) []protocol {
	return []protocol{{
		id:        service.GRPC,
		addr:      options.Config.GRPC,
		alpn:      []string{"h2"},
		refusal:   grpcapi.Refusal(),
		newServer: func(svc *service.Service, _ net.Addr) protocolServer { return grpcapi.New(svc, options.Logger) },
	}, {
		id:        service.RESP,
		addr:      options.Config.RESP,
		refusal:   respapi.Refusal(),
		newServer: func(svc *service.Service, _ net.Addr) protocolServer { return respapi.New(svc, options.Version) },
	}}
}
