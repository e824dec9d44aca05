package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/backfill"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect/timetext"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/app/storeurl"
)

// A backfillRun is one call of the command.
type backfillRun struct {
	db, table, column, timeColumn, zoneName string
	triggers, steps                         string
	references                              []string
	batch                                   decimal
	clamp, dryRun                           bool

	zone     *time.Location
	stores   *stores.Set
	job      *backfill.Job
	messages io.Writer
	progress *progress
}

func newBackfillCommand() *cobra.Command {
	r := &backfillRun{batch: backfill.DefaultBatch}
	cmd := &cobra.Command{
		Use:   "backfill --db URL --table T --column C [--time-column C]",
		Short: "Fill a column of an existing table with snowflake IDs",
		Long: `Fill a BIGINT column with snowflake IDs wherever it is NULL or 0, in key order and in
short transactions, while the application keeps running. After an interruption, run
the same command again. Name the store that your servers use.

It lists what depends on the table's key first, and ends with the SQL that makes the new
IDs that key. Most tables can keep their old keys instead: see --steps widen.`,
		Example: `  firn backfill --db sqlite:shop.db --table orders --column snowflake_id --dry-run
  firn backfill --db mysql://app@db/shop --table orders --column snowflake_id \
    --time-column created_at --store mysql://firn@db/firn
  firn backfill --db postgres://app@db/shop --table orders --steps widen > widen.sql`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return r.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.db, "db", "", "`URL` of the database that holds the table: sqlite:PATH, mysql:// or postgres://")
	flags.StringVar(&r.table, "table", "", "the `TABLE`, or SCHEMA.TABLE")
	flags.StringVar(&r.column, "column", "", "the BIGINT `COLUMN` to fill")
	flags.StringVar(&r.timeColumn, "time-column", "", "give each ID the time in this `COLUMN`; sets a worker aside for good")
	flags.StringVar(&r.zoneName, "time-zone", "UTC", "`ZONE` of times that carry none, such as Europe/Paris or +08:00")
	flags.BoolVar(&r.clamp, "clamp-times", false, "use the epoch for older times, and the present for missing, unreadable and future ones")
	flags.Var(&r.batch, "batch", "most rows in one transaction")
	flags.BoolVar(&r.dryRun, "dry-run", false, "check and report, but write nothing")
	flags.StringVar(&r.triggers, "triggers", "", "`ACTION` on the table's UPDATE triggers, fire or skip; needed if they may change other columns")
	flags.StringVar(&r.steps, "steps", "", "only print the SQL of a `ROUTE`: widen keeps the old keys and needs no --column; swap makes the column's IDs the key")
	flags.StringArrayVar(&r.references, "reference", nil, "a `TABLE.COLUMN` that holds the key without a foreign key, for the steps; repeatable")
	addSettings(cmd, config.StoreFlags|config.LayoutFlags|config.LeaseFlags)
	return cmd
}

func (r *backfillRun) checkFlags(changed func(flag string) bool) (err error) {
	switch {
	case changed("steps") && r.steps != widenSteps && r.steps != swapSteps:
		return usagef("--steps is %s or %s", widenSteps, swapSteps)
	case changed("triggers") && r.triggers != backfill.FireTriggers && r.triggers != backfill.SkipTriggers:
		return usagef("--triggers is %s or %s", backfill.FireTriggers, backfill.SkipTriggers)
	case r.db == "" || r.table == "" || r.column == "" && r.steps != widenSteps:
		return usagef("backfill needs --db, --table and --column")
	case r.column != "" && r.steps == widenSteps:
		return usagef("--steps widen keeps the old keys, so it takes no --column")
	case r.timeColumn == "" && changed("time-column"):
		return usagef("--time-column is empty: name a column, or leave the flag out for IDs with the present time")
	case r.timeColumn == "" && (r.clamp || changed("time-zone")):
		return usagef("--time-zone and --clamp-times need --time-column")
	case r.batch < 1 || r.batch > backfill.MaxBatch:
		return usagef("--batch must be 1 to %d, not %d", backfill.MaxBatch, r.batch)
	}
	if r.zone, err = timetext.LoadZone(r.zoneName); err != nil {
		return usagef("--time-zone: %w", err)
	}
	return nil
}

func (r *backfillRun) run(cmd *cobra.Command) error {
	if err := r.checkFlags(cmd.Flags().Changed); err != nil {
		return err
	}
	set, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	defer set.Close()
	ctx := cmd.Context()
	r.messages, r.stores = cmd.ErrOrStderr(), set
	db, err := storeurl.OpenDB(ctx, r.db)
	if err != nil {
		return err
	}
	defer db.Close()
	r.job, err = backfill.Open(ctx, db.DB, backfill.Options{
		Kind: db.Kind, Database: db.String(), Table: r.table, Column: r.column, TimeColumn: r.timeColumn, Batch: int(r.batch),
		Triggers: r.triggers, References: r.references,
		Notice:   func(message string) { fmt.Fprintln(r.messages, message) },
		Progress: func(rows int64) { r.progress.add(rows) },
	})
	if err != nil {
		return err
	}
	defer r.job.Close()

	if r.steps != "" {
		return r.printSteps(ctx, cmd.OutOrStdout())
	}
	if err := r.listDependents(ctx); err != nil {
		return err
	}
	if r.dryRun {
		err = r.printDryRun(ctx, cmd.OutOrStdout())
	} else {
		err = r.fill(ctx, cmd.OutOrStdout())
	}
	if errors.Is(err, backfill.ErrBadTimes) {
		err = fmt.Errorf("%w\nCorrect them, or add --clamp-times to give older rows the epoch and the others the present time", err)
	}
	return err
}

func (r *backfillRun) printDryRun(ctx context.Context, out io.Writer) error {
	counts, err := r.job.Check(ctx)
	if err == nil && counts.Empty > 0 {
		err = r.job.CheckTriggers()
	}
	if err != nil {
		return err
	}
	if err := r.stores.OpenWorkers(ctx, stores.Look); err != nil {
		return err
	}
	if r.stores.Main.Absent {
		fmt.Fprintln(r.messages, "The store has not been used yet; a real run would set it up.")
	}
	warnOfDefaultStore(r.stores.Config, r.messages)
	options, err := r.timeOptions(ctx)
	if err == nil && r.timeColumn != "" {
		var plan *backfill.Plan
		if plan, err = r.job.Plan(ctx, options); err == nil && counts.Empty > 0 && plan.NeedsWorker() {
			err = checkSpareWorker(ctx, r.stores, r.messages)
		}
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Dry run: would fill %d of %s of %s with IDs of layout %s. Nothing was written.\n",
		counts.Empty, backfill.Rows(counts.Rows), r.job, options.Layout)
	return err
}

func (r *backfillRun) timeOptions(ctx context.Context) (backfill.TimeOptions, error) {
	cfg := r.stores.Config
	registry, err := r.stores.Registry(ctx)
	return backfill.TimeOptions{
		Zone: r.zone, Clamp: r.clamp, Layout: registry.Layout, Store: r.stores.Main.Store, Namespace: cfg.Namespace,
		SetAside: func(ctx context.Context, user string) (int64, error) {
			cfg.Layout = &registry.Layout // the one that the plan was made for
			worker, _, err := setAside(ctx, r.stores, r.messages, user)
			return worker, err
		},
	}, err
}

func (r *backfillRun) fill(ctx context.Context, out io.Writer) error {
	if err := r.job.Lock(ctx); err != nil {
		return err
	}
	counts, err := r.job.Count(ctx)
	if err != nil {
		return err
	}
	r.progress = &progress{out: r.messages, total: counts.Empty}
	if counts.Empty == 0 {
		counts, err = r.job.Check(ctx)
	} else {
		counts, err = r.fillEmpty(ctx)
	}
	r.progress.end()
	if err != nil {
		if r.progress.done > 0 {
			fmt.Fprintf(r.messages, "Stopped after %s, which stay filled. The same command goes on from there.\n", backfill.Rows(r.progress.done))
		}
		return err
	}
	verdict := "is full and unique"
	if counts.Empty > 0 {
		verdict = fmt.Sprintf("is unique, but NOT full: writers have just added %s without an ID", backfill.Rows(counts.Empty))
	}
	_, err = fmt.Fprintf(out, "Filled %d of %s. %s %s.\n\n%s", r.progress.done, backfill.Rows(counts.Rows), r.job, verdict, r.advice(ctx))
	return err
}

func (r *backfillRun) fillEmpty(ctx context.Context) (none backfill.Counts, _ error) {
	if err := r.job.CheckTriggers(); err != nil {
		return none, err
	}
	s := r.stores
	if err := s.OpenWorkers(ctx, stores.Create); err != nil {
		return none, err
	}
	fmt.Fprintf(r.messages, "Filling %s of %s from namespace %q of store %s.\n", backfill.Rows(r.progress.total), r.job, s.Config.Namespace, s.Main.Name)
	warnOfDefaultStore(s.Config, r.messages)
	if r.timeColumn == "" {
		generator, err := s.LeaseRetrying(ctx)
		if err != nil {
			return none, err
		}
		defer generator.Close()
		return r.job.Fill(ctx, generator)
	}
	options, err := r.timeOptions(ctx)
	if err != nil {
		return none, err
	}
	plan, err := r.job.Plan(ctx, options)
	if err != nil {
		return none, err
	}
	return plan.Fill(ctx)
}
