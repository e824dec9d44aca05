package server

// rpcProtocols lists the protocols that are served beside HTTP.
func rpcProtocols(Options) []protocol {
	return nil
}
