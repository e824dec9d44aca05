package listen

import (
	"net"
	"testing"

	"golang.org/x/net/nettest"
)

func TestRawCallsKeepTheConnContract(t *testing.T) {
	nettest.TestConn(t, func() (server, client net.Conn, stop func(), err error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, nil, err
		}
		defer listener.Close()
		if client, err = net.Dial("tcp", listener.Addr().String()); err != nil {
			return nil, nil, nil, err
		}
		if server, err = listener.Accept(); err != nil {
			return nil, nil, nil, err
		}
		return withRawCalls(server), withRawCalls(client), func() { server.Close(); client.Close() }, nil
	})
}
