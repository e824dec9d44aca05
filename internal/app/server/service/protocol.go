package service

// A Protocol is a way to reach the service. Protocols count from 0 to below [Protocols].
type Protocol uint8

// The protocols.
const (
	HTTP Protocol = iota
	GRPC
	RESP

	Protocols = int(RESP) + 1
)

// String returns the name of the protocol's flag.
func (p Protocol) String() string { return [Protocols]string{"http", "grpc", "resp"}[p] }
