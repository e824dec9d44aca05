package server

import (
	"net"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/server/httpapi"
	"github.com/firn/firn/internal/server/service"
)

// extras are the parts of a server that watch and manage it, and issue nothing.
type extras struct{}

// newExtras runs before the service opens, so it may wrap the stores in options.
func newExtras(*Options) *extras { return &extras{} }

// observer returns what hears of every request, or nil.
func (*extras) observer() service.Observer { return nil }

// handler serves the HTTP paths that httpapi does not know, on the listener at the given address.
func (*extras) handler(*service.Service, net.Addr) fasthttp.RequestHandler { return httpapi.NotFound }
