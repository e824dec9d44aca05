package client

import (
	"context"
	"net"

	"google.golang.org/grpc/attributes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
)

// grpc-go tells only the IP that answered a call. To pass over a server, the
// client needs its address as listed, which may be a name or lead through a proxy.

type addressKey struct{}

func addressTag(address string) *attributes.Attributes { return attributes.New(addressKey{}, address) }

// addressTagger poses as credentials, which is grpc-go's way to attach a value to a connection.
type addressTagger struct {
	credentials.TransportCredentials
}

type taggedConnection struct {
	credentials.AuthInfo
	address string
}

func (t addressTagger) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	address, _ := credentials.ClientHandshakeInfoFromContext(ctx).Attributes.Value(addressKey{}).(string)
	conn, info, err := t.TransportCredentials.ClientHandshake(ctx, authority, conn)
	return conn, taggedConnection{info, address}, err
}

func (t addressTagger) Clone() credentials.TransportCredentials {
	return addressTagger{t.TransportCredentials.Clone()}
}

// listedAddress returns "" if the call reached no server.
func listedAddress(server *peer.Peer) string {
	tagged, _ := server.AuthInfo.(taggedConnection)
	return tagged.address
}
