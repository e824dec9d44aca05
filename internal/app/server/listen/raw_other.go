//go:build !linux

package listen

import "net"

func withRawCalls(conn net.Conn) net.Conn { return conn }
