package stored

import (
	"errors"
	"testing"

	"github.com/firn/firn"
)

func TestFenceKeepsWhatItReplaces(t *testing.T) {
	for _, rec := range []Record{
		record("key/order", 7, "step=5 was.x=y was-mark=1"), record("key/zero", 0, ""), record("worker/3", 1000, "owner=a holder=h"),
		record("meta", 1, "layout=l"), record("space", 4, "space=s"), {Name: "default/worker/4"},
	} {
		fence := rec.Fence("m", "there")
		fence.Version++
		if !errors.Is(fence.RefuseFence(), firn.ErrMismatch) || rec.RefuseFence() != nil {
			t.Errorf("%+v is refused with %v, and its fence with %v", rec, rec.RefuseFence(), fence.RefuseFence())
		}
		if got := fence.Unfenced(); !SameContent(got, rec) || !SameContent(rec.Unfenced(), rec) {
			t.Errorf("%+v came back as %+v", rec, got)
		}
	}
}
