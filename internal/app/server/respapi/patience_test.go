package respapi

import (
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/server/service"
)

func TestAPipelineWaitsOnceForAStoreThatIsDown(t *testing.T) {
	for _, commands := range []int{30, 500} { // the second is several reads
		onFakeTime(t, "", plain, func(f *fixture, p *peer) {
			p.expect("INCR order", ":1")
			f.store.Away.Store(true)
			start := time.Now()
			go p.send(strings.Repeat(encode("INCRBY", "order", "100000"), commands))
			for i := range commands {
				if got := p.reply(); !strings.HasPrefix(got, "-TRYAGAIN") || time.Since(start) > service.MaxWait {
					f.t.Fatalf("reply %d is %q, after %v", i, got, time.Since(start))
				}
			}
			f.store.Away.Store(false)
			time.Sleep(time.Minute)
			p.expect("INCRBY order 100000", ":…")
		})
	}
}

func TestASlowPipelineIsAnsweredAsItGoes(t *testing.T) {
	onFakeTime(t, "", plain, func(f *fixture, p *peer) {
		var pipeline string
		for _, key := range strings.Split("abcdefghijklmnopqrst", "") {
			f.store.CreateKey(f.t, key, 1)
			pipeline += encode("INCR", key)
		}
		f.store.WriteTime.Store(int64(400 * time.Millisecond))
		start := time.Now()
		p.send(pipeline)
		for i := range 20 {
			if got := p.reply(); got != ":1" || i == 0 && time.Since(start) > time.Second {
				f.t.Fatalf("reply %d is %q, after %v", i, got, time.Since(start))
			}
		}
		time.Sleep(time.Minute) // for the writes that fetch ahead
	})
}
