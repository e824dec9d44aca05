package testserver

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

var portLocks struct {
	sync.Mutex
	held []net.PacketConn
}

// FreeAddr returns a loopback address that nothing listens on and that stays
// free while its server is down. The port is below those that the system gives
// to outgoing connections, and this process holds the UDP port of the same
// number, which tells other test binaries that it is taken.
func FreeAddr() string {
	for range 10_000 {
		addr := fmt.Sprintf("127.0.0.1:%d", 12_000+rand.IntN(20_000))
		lock, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		listener, err := net.Listen("tcp", addr)
		if err != nil {
			lock.Close()
			continue
		}
		listener.Close()
		portLocks.Lock()
		portLocks.held = append(portLocks.held, lock)
		portLocks.Unlock()
		return addr
	}
	panic("testserver: no free loopback port")
}

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}
