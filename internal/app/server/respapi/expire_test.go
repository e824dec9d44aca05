package respapi

import (
	"testing"
	"time"

	"github.com/firn/firn/segment"
)

func TestNothingExpires(t *testing.T) {
	onFakeTime(t, "", plain, func(f *fixture, p *peer) {
		f.store.Define(f.t, "day:", segment.Spec{Family: true})
		p.expect(
			"EXPIRE day:1 1", ":0", "EXISTS day:1 order", ":1", "TTL day:1", ":-2",
			"INCR day:1", ":1", "EXPIRE day:1 1", ":1", "TTL day:1", ":-1",
		)
		time.Sleep(time.Minute)
		p.expect("INCR day:1", ":2", "EXPIRE day:1 0", ":1", "PEXPIREAT day:1 1", ":1", "INCR day:1", ":3")
	})
}

func TestExpireNeedsTheToken(t *testing.T) {
	onFakeTime(t, "s3cret", plain, func(_ *fixture, p *peer) {
		p.expect("EXPIRE order 1", "-NOAUTH…", "TTL order", "-NOAUTH…", "EXISTS order", "-NOAUTH…")
	})
}
