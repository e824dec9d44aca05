package admission

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firn/firn"
)

const replyBytes = 3 << 20

type client struct {
	*Account
	taken   atomic.Uint64
	unsent  atomic.Int64
	aborted atomic.Bool
}

func connect(b *Budget) *client {
	c := new(client)
	c.Account = b.Open(c)
	return c
}

func (c *client) Progress() (uint64, int) { return c.taken.Load(), int(c.unsent.Load()) }
func (c *client) Abort()                  { c.aborted.Store(true) }

// fill has clients hold ready replies until no further one fits.
func fill(t *testing.T, b *Budget) (clients []*client, holds []*Hold) {
	for b.fits(replyBytes) {
		c := connect(b)
		hold, err := c.Hold(t.Context(), replyBytes)
		if err != nil {
			t.Fatal(err)
		}
		hold.Ready()
		clients, holds = append(clients, c), append(holds, hold)
	}
	return clients, holds
}

func TestAnyOneReplyFitsAnIdleServer(t *testing.T) {
	b := NewBudget(BudgetBytes)
	hold, err := connect(b).Hold(t.Context(), 10*BudgetBytes)
	hold.Ready()
	hold.Release()
	hold.Release()
	if usage := b.Usage(); err != nil || usage != (Usage{}) || len(b.behind) != 0 {
		t.Errorf("got %v, and then %+v", err, usage)
	}
}

func TestStalledClientsAreDroppedOnlyForTheSakeOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(BudgetBytes)
		fill(t, b)
		time.Sleep(time.Minute)
		start := time.Now()
		if _, err := connect(b).Hold(t.Context(), smallBytes); err != nil || time.Since(start) != 0 || b.Usage().Dropped != 0 {
			t.Fatalf("a small reply got %v after %v, with %+v", err, time.Since(start), b.Usage())
		}
		if _, err := connect(b).Hold(t.Context(), replyBytes); err != nil || time.Since(start) > sweepTime || b.Usage().Dropped > 2 {
			t.Errorf("a large reply got %v after %v, with %+v", err, time.Since(start), b.Usage())
		}
	})
}

func TestADroppedClientGetsNoMoreMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(BudgetBytes)
		c := connect(b)
		var granted atomic.Int64
		var calls sync.WaitGroup
		for range 100 {
			calls.Go(func() {
				if hold, err := c.Hold(t.Context(), replyBytes); err == nil {
					granted.Add(1)
					hold.Ready()
				}
			})
		}
		calls.Wait()
		if _, err := c.Hold(t.Context(), smallBytes); err == nil || granted.Load() > BudgetBytes/replyBytes || b.Usage().Dropped != 1 {
			t.Errorf("it got %d replies and then %v, with %+v", granted.Load(), err, b.Usage())
		}
	})
}

func TestACancelledCallDoesNotKeepOthersFromWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(BudgetBytes)
		fill(t, b)
		c := connect(b)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, first := c.Hold(ctx, replyBytes)
		if _, err := c.Hold(t.Context(), replyBytes); first == nil || err != nil {
			t.Errorf("got %v, and then %v", first, err)
		}
	})
}

func TestSlowReadersAreNotDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(BudgetBytes)
		readers, holds := fill(t, b)
		go func() {
			for range 8 {
				time.Sleep(stallTime / 2)
				for _, c := range readers {
					c.taken.Add(progressBytes)
				}
			}
			holds[0].Release()
		}()
		late, start := connect(b), time.Now()
		for range 2 { // the second is refused without a wait
			if _, err := late.Hold(t.Context(), replyBytes); !errors.Is(err, firn.ErrUnavailable) || time.Since(start) != claimTime {
				t.Fatalf("got %v after %v", err, time.Since(start))
			}
		}
		time.Sleep(restTime)
		if _, err := late.Hold(t.Context(), replyBytes); err != nil || b.Usage().Dropped != 0 || b.Usage().Refused != 2 {
			t.Errorf("got %v, with %+v", err, b.Usage())
		}
	})
}

func TestACrowdThatDoesNotReadLocksNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(BudgetBytes)
		var crowd sync.WaitGroup
		for range 2000 {
			crowd.Go(func() {
				c := connect(b)
				for range 8 {
					if hold, err := c.Hold(t.Context(), replyBytes); err == nil {
						hold.Ready()
						return
					}
				}
			})
		}
		synctest.Wait()
		reader := connect(b)
		for range 10 {
			start := time.Now()
			hold, err := reader.Hold(t.Context(), replyBytes)
			if err != nil || time.Since(start) > stallTime+sweepTime || b.Usage().Bytes > BudgetBytes {
				t.Fatalf("got %v after %v, with %+v", err, time.Since(start), b.Usage())
			}
			hold.Release()
			time.Sleep(300 * time.Millisecond)
		}
		crowd.Wait()
	})
}

func TestRepliesThatDidNotAskCannotOverdrawWithoutEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(BudgetBytes)
		var clients []*client
		for i := range 200 {
			c := connect(b)
			if clients = append(clients, c); i%2 == 0 {
				c.Charge(1 << 20)
			} else {
				c.unsent.Store(1 << 20)
				c.NoteUnsent(1 << 20)
			}
			time.Sleep(time.Microsecond)
			if used := b.Usage().Bytes; used > 2*BudgetBytes || c.aborted.Load() {
				t.Fatalf("client %d took it to %d bytes; dropped: %v", i, used, c.aborted.Load())
			}
		}
		time.Sleep(stallTime + sweepTime)
		if used := b.Usage().Bytes; used > BudgetBytes || !clients[0].aborted.Load() {
			t.Errorf("%d bytes are still in use", used)
		}
		for _, c := range clients {
			c.Close()
		}
		if used := b.Usage().Bytes; used != 0 {
			t.Errorf("closed connections have %d bytes", used)
		}
	})
}

func TestTheSoftLimitIsAlwaysAboveWhatIsInUse(t *testing.T) {
	for inUse, want := range map[int64]int64{10 << 20: roomyBytes, 200 << 20: 210 << 20, 4000 << 20: 8000<<20 - farBytes} {
		if got := softLimit(inUse); got != want {
			t.Errorf("with %d bytes in use the limit is %d, want %d", inUse, got, want)
		}
	}
}
