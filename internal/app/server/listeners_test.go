package server

import (
	"net"
	"testing"

	"github.com/firn/firn/internal/app/server/service"
)

type boundTo struct {
	net.Listener
	addr net.TCPAddr
}

func (b boundTo) Addr() net.Addr { return &b.addr }

func TestAdvertisedAddress(t *testing.T) {
	for _, test := range []struct {
		id                service.Protocol
		ip, setting, want string
	}{
		{service.GRPC, "10.0.0.5", "", "10.0.0.5:7442"},
		{service.GRPC, "::", "", net.JoinHostPort(hostName(), "7442")},
		{service.GRPC, "::", "ids.example", "ids.example:7442"},
		{service.GRPC, "::", "fd00::5", "[fd00::5]:7442"},
		{service.GRPC, "::", "ids.example:443", "ids.example:443"},
		{service.HTTP, "10.0.0.5", "ids.example:443", ""},
	} {
		bound := boundTo{addr: net.TCPAddr{IP: net.ParseIP(test.ip), Port: 7442}}
		if got := (listeners{{bound, protocol{id: test.id}}}).advertised(test.setting); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
