//go:build !linux

package listen

import "net"

// A socket cannot see the kernel's buffers here, so the budget counts only the process's.
type socket struct{ net.Conn }

func withRawCalls(conn net.Conn) socket { return socket{conn} }

func (socket) reportUnsentTo(func(bytes int))       {}
func (socket) Progress() (taken uint64, unsent int) { return 0, 0 }
