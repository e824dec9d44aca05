package backfill

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
	"github.com/firn/firn/store"
)

// base is 2024-03-01T12:00:00Z.
var base = time.Unix(1709294400, 0).UTC()

// A fixture is a database, a store, and the options of the next run.
type fixture struct {
	testsql.Database
	t       testing.TB
	opts    Options
	times   TimeOptions
	notices []string

	afterOpen func(*Job) // optional
	afterPlan func()     // optional
}

func newFixture(t testing.TB, kind testserver.Kind) *fixture {
	f := &fixture{Database: testsql.New(t, testserver.Shared(t, kind)), t: t}
	f.opts = Options{Table: "t", Column: "sid", Batch: 70, Progress: func(int64) {}}
	f.times = TimeOptions{Zone: time.UTC, Layout: snowflake.DefaultLayout(), Store: new(store.Memory), Namespace: "default"}
	return f
}

func eachDatabase(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, kind := range testserver.SQLKinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, kind))
		})
	}
}

// create makes table t with rows 1 to count, whose Unix seconds are base plus an expression in n.
func (f *fixture) create(count int, seconds string) {
	f.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, made BIGINT, sid BIGINT)",
		"INSERT INTO t (id, made) SELECT n, 1709294400 + "+seconds+" FROM "+testsql.Numbers(count))
}

// run does what the command does.
func (f *fixture) run(ctx context.Context) (none Counts, _ error) {
	db, err := storeurl.OpenDB(ctx, f.URL)
	if err != nil {
		return none, err
	}
	defer db.Close()
	opts, times := f.opts, f.times
	opts.Kind, opts.Database = db.Kind, db.String()
	if opts.Notice == nil {
		opts.Notice = func(message string) { f.notices = append(f.notices, message) }
	}
	job, err := Open(ctx, db.DB, opts)
	if err != nil {
		return none, err
	}
	defer job.Close()
	if f.afterOpen != nil {
		f.afterOpen(job)
	}
	if err := job.Lock(ctx); err != nil {
		return none, err
	}
	if _, err := job.Count(ctx); err != nil {
		return none, err
	}
	if err := job.CheckTriggers(); err != nil {
		return none, err
	}
	if opts.TimeColumn == "" {
		generator, err := lease.New(ctx, times.Store, lease.WithLayout(times.Layout))
		if err != nil {
			return none, err
		}
		defer generator.Close()
		return job.Fill(ctx, generator)
	}
	times.SetAside = func(ctx context.Context, user string) (int64, error) {
		worker, _, err := lease.SetAside(ctx, times.Store, user, lease.WithLayout(times.Layout))
		return worker, err
	}
	plan, err := job.Plan(ctx, times)
	if err != nil {
		return none, err
	}
	if f.afterPlan != nil {
		f.afterPlan()
	}
	return plan.Fill(ctx)
}

func (f *fixture) mustRun() {
	f.t.Helper()
	if counts, err := f.run(f.t.Context()); err != nil || counts.Empty != 0 {
		f.t.Fatalf("got %+v, %v", counts, err)
	}
}

func (f *fixture) mustFail(parts ...string) {
	f.t.Helper()
	_, err := f.run(f.t.Context())
	if err == nil {
		f.t.Fatalf("no error; want %q", parts)
	}
	wantText(f.t, err.Error(), parts...)
}

// interrupt runs some batches.
func (f *fixture) interrupt(batches int) {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	f.opts.Progress = func(int64) {
		if batches--; batches == 0 {
			cancel()
		}
	}
	if _, err := f.run(ctx); err == nil || batches != 0 {
		f.t.Fatalf("stopped %d batches early, with %v", batches, err)
	}
}

func (f *fixture) workersSpent() (count int) {
	f.t.Helper()
	registry, err := lease.List(f.t.Context(), f.times.Store)
	if err != nil {
		f.t.Fatal(err)
	}
	for _, w := range registry.Workers {
		if w.State == lease.Aside {
			count++
		}
	}
	return count
}

func (f *fixture) timeOf(id int64) time.Time { return f.times.Layout.Decode(uint64(id)).Time }

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}

func wantRising(t testing.TB, ids []int64, count int) {
	t.Helper()
	if len(ids) != count || ids[0] <= 0 || !slices.IsSorted(ids) || len(slices.Compact(slices.Clone(ids))) != count {
		t.Fatalf("want %d rising IDs, got %d: %v...", count, len(ids), ids[:min(len(ids), 10)])
	}
}

func wantDistinct(t testing.TB, ids []int64, count int) {
	t.Helper()
	wantRising(t, slices.Sorted(slices.Values(ids)), count)
}
