package recovery_test

import (
	"errors"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/recovery"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/testing/fleet"
	"github.com/firn/firn/internal/testing/lossy"
	"github.com/firn/firn/store"
)

var enough = recovery.Recovery{By: 1_000_000, MaxWindow: fleet.MaxWindow}

func run(f *fleet.Fleet, r recovery.Recovery, st store.Store) (recovery.Report, error) {
	named := records.Store{Store: st, Name: "main"}
	keys := ledger.InStore(st, fleet.Namespace, space.NewMember(st, fleet.Namespace, "", fleet.NoLog))
	reports, err := r.Run(f.Context(), []recovery.Namespace{{Name: fleet.Namespace, Workers: &named, Keys: keys, Spaces: []records.Store{named}}})
	if err != nil {
		return recovery.Report{}, err
	}
	return reports[0], nil
}

// runUntilDone kills the command now and then, and runs it again.
func runUntilDone(f *fleet.Fleet, st store.Store) recovery.Report {
	f.Helper()
	for {
		report, err := run(f, enough, lossy.Link(f.Slow(st), lossy.KilledAfter(1+f.Rand.IntN(24))))
		if !errors.Is(err, lossy.ErrDown) {
			f.Must(err)
			return report
		}
	}
}

// usedSince returns a store with three servers, and a backup from some seconds ago.
func usedSince(f *fleet.Fleet) (st, backup *lossy.Store, servers []*fleet.Server) {
	st = new(lossy.Store)
	f.CreateKeys(st)
	servers = append(servers, f.Start(f.Slow(st)))
	f.Pass(time.Second)
	backup = st.Backup()
	servers = append(servers, f.Start(f.Slow(st)), f.Start(f.Slow(st)))
	f.Pass(6 * time.Second)
	return st, backup, servers
}

func wantAboveFloor(f *fleet.Fleet, report recovery.Report, servers []*fleet.Server) {
	f.Helper()
	for i, server := range servers {
		if at := f.Layout.Decode(uint64(server.Last(""))).Time; at.Before(report.Floor) {
			f.Errorf("server %d issues for %s, before the floor %s", i, at, report.Floor)
		}
		for _, change := range report.Keys {
			if id := server.Last(change.Name); int64(id) < change.To {
				f.Errorf("server %d issues %d of %q, which was recovered to %d", i, id, change.Name, change.To)
			}
		}
	}
}

func TestRecoveryWithServersStopped(t *testing.T) {
	fleet.Seeds(t, 30, func(f *fleet.Fleet) {
		st, backup, servers := usedSince(f)
		for _, server := range servers {
			server.Stop()
		}
		st.Restore(backup)
		report := runUntilDone(f, st)
		servers = []*fleet.Server{f.Start(f.Slow(st)), f.Start(f.Slow(st)), f.Start(f.Slow(st))}
		f.WantWell(servers...)
		wantAboveFloor(f, report, servers)
	})
}

func TestRecoveryWithServersRunning(t *testing.T) {
	repeats := 0
	fleet.Seeds(t, 50, func(f *fleet.Fleet) {
		st, backup, servers := usedSince(f)
		if st.Restore(backup); f.Rand.IntN(3) == 0 {
			st.Wipe()
		}
		if f.Rand.IntN(2) == 0 {
			servers = append(servers, f.Start(f.Slow(st)))
		}
		if f.Rand.IntN(2) == 0 {
			time.Sleep(8 * time.Second)
			for i, server := range servers {
				if server.Member.Status().Loss.Cause == "" {
					f.Errorf("server %d has not heard of the loss", i)
				}
			}
		}
		report := runUntilDone(f, st)
		time.Sleep(4 * time.Second) // for the news to get round
		repeats += f.ForgiveRepeats()
		for _, server := range servers {
			server.Failures()
		}
		servers = append(servers, f.Start(f.Slow(st)))
		f.WantWell(servers...)
		wantAboveFloor(f, report, servers)
	})
	if repeats == 0 {
		t.Error("no ID repeated before any recovery, so the losses were too mild to need one")
	}
}

func TestDryRunSaysWhatARecoveryDoes(t *testing.T) {
	fleet.Seeds(t, 1, func(f *fleet.Fleet) {
		st := new(lossy.Store)
		st.Set("default/key/halted", 10, "halted", "500")
		st.Set("default/key/nearly-spent", math.MaxInt64-5)
		st.Set("default/key/plain", 40)
		st.Set("default/worker/1", 1000, "owner", "someone", "floor", "0")
		st.Set("default/worker/2", 0, "aside", "true", "holder", "backfill")
		before := st.All()
		r := recovery.Recovery{By: 100, MaxWindow: time.Minute, SetAside: []int64{2, 3}, DryRun: true}
		planned, err := run(f, r, st)
		if f.Must(err); !reflect.DeepEqual(st.All(), before) {
			f.Fatalf("a dry run left %v", st.All())
		}

		r.DryRun = false
		done, err := run(f, r, st)
		if f.Must(err); !reflect.DeepEqual(done, planned) || !done.NoLayout || done.Workers != 1 {
			f.Errorf("it planned %+v and did %+v", planned, done)
		}
		for name, want := range map[string]int64{
			"key/halted": 600, "key/nearly-spent": math.MaxInt64, "key/plain": 140, "worker/1": done.Floor.UnixMilli(), "worker/2": 0,
		} {
			if rec := st.Peek("default/" + name); rec.Mark != want || rec.Attrs["halted"] != "" || rec.Attrs["owner"] != "" {
				f.Errorf("got %+v, want the mark %d", rec, want)
			}
		}
		if st.Peek("default/worker/2").Attrs["holder"] != "backfill" || st.Peek("default/worker/3").Attrs["aside"] == "" {
			f.Errorf("the set-aside workers are %+v and %+v", st.Peek("default/worker/2"), st.Peek("default/worker/3"))
		}
	})
}

func TestLossDuringARecoveryFailsIt(t *testing.T) {
	for _, recoveredBefore := range []bool{false, true} {
		fleet.Seeds(t, 1, func(f *fleet.Fleet) {
			st := new(lossy.Store)
			f.CreateKeys(st)
			if recoveredBefore {
				runUntilDone(f, st)
			}
			backup, r := st.Backup(), enough
			r.Progress = func(string, int, int) { st.Restore(backup) }
			if _, err := run(f, r, st); !errors.Is(err, firn.ErrUnavailable) {
				f.Errorf("got %v; recovered before: %t", err, recoveredBefore)
			}
		})
	}
}
