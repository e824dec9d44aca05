package etcdstore

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/firn/firn/internal/clock/wait"
)

func TestAskAnyMember(t *testing.T) {
	type member struct {
		delay time.Duration
		reply string
		err   error
	}
	silent, lone := member{delay: time.Hour}, member{err: rpctypes.ErrNoLeader}
	for name, c := range map[string]struct {
		members []member
		want    member
	}{
		"a lone member":                {[]member{lone, {reply: "written"}}, member{refusalWait, "written", nil}},
		"a silent member":              {[]member{silent, {reply: "written"}}, member{silenceWait, "written", nil}},
		"a conflict":                   {[]member{{reply: "conflict"}}, member{0, "conflict", nil}},
		"a conflict beside silence":    {[]member{silent, {reply: "conflict"}}, member{2 * silenceWait, "conflict", nil}},
		"a conflict with its own copy": {[]member{{1500 * time.Millisecond, "written", nil}, {reply: "conflict"}}, member{1500 * time.Millisecond, "written", nil}},
		"no leader anywhere":           {[]member{lone}, member{5 * time.Second, "", rpctypes.ErrNoLeader}},
		"silence everywhere":           {[]member{silent}, member{5 * time.Second, "", context.DeadlineExceeded}},
		"no right":                     {[]member{{err: rpctypes.ErrPermissionDenied}}, member{0, "", rpctypes.ErrPermissionDenied}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asked atomic.Int64
			start := time.Now()
			reply, err := askAnyMember(t.Context(), func(ctx context.Context) (string, bool, error) {
				m := c.members[int(asked.Add(1)-1)%len(c.members)]
				if m.delay > 0 && wait.For(ctx, m.delay) != nil {
					return "", false, ctx.Err()
				}
				return m.reply, m.reply == "written", m.err
			})
			if took := time.Since(start); reply != c.want.reply || !errors.Is(err, c.want.err) || took != c.want.delay {
				t.Errorf("%s: got %q, %v after %v, want %v", name, reply, err, took, c.want)
			}
		})
	}
}
