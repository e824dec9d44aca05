package clock

import (
	"syscall"
	"time"
)

// Nap sleeps for a short d, more exactly than time.Sleep: the runtime rounds
// its timers up to a millisecond here, which would cost a busy generator every
// eighth tick. It occupies a thread, so only one goroutine per generator naps.
func Nap(d time.Duration) {
	start := time.Now()
	span := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&span, nil)
	time.Sleep(d - time.Since(start)) // what a signal cut short; all of d under testing/synctest
}
