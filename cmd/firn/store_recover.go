package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/recovery"
	"github.com/firn/firn/internal/app/stores"
)

const (
	// maxRecoveryGap leaves a key room for 9,000 recoveries.
	maxRecoveryGap = 1_000_000_000_000_000

	// defaultMaxWindow is that of package lease.
	defaultMaxWindow = 10 * time.Minute

	meaningOfBy = "above the number of IDs that any key can have reserved since the last write that survived"
)

// recoveryFlags are those of every command that can run a recovery.
type recoveryFlags struct{ by decimal }

func (f *recoveryFlags) add(cmd *cobra.Command) {
	cmd.Flags().Var(&f.by, "by", "how far to raise every key: "+meaningOfBy)
}

func (f *recoveryFlags) recovery(cfg *config.Config, shown *stages) (recovery.Recovery, error) {
	if f.by < 1 || f.by > maxRecoveryGap {
		return recovery.Recovery{}, usagef("--by must be 1 to %d, not %d", maxRecoveryGap, f.by)
	}
	return recovery.Recovery{By: int64(f.by), MaxWindow: cmp.Or(cfg.MaxWindow, defaultMaxWindow), Progress: shown.report}, nil
}

func newRecoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover --by N [--dry-run]",
		Short: "Make a store that has lost writes safe to use again",
		Long: `Make a store that was restored, or has failed over, safe to use again. Servers may be
running or stopped. It covers every namespace, unless --namespace is on the command line.

Every key is raised by N above the highest mark that the store or a running server
knows of. A server reserves ahead, up to 200 million IDs of a busy key, so be generous.
A family's future keys start N higher too. A dated key stays in its period, and a bounded
one gives nothing past its max, so a large N leaves them no IDs: try --dry-run first.

Every worker is taken from its holder. New snowflake IDs start a minute after the
longest window, so for a while their times are ahead. If your servers have a
--max-window, give the same here.`,
		Example: `  firn store recover --by 1000000000 --dry-run
  firn store recover --by 1000000000 --store postgres://firn@db/firn`,
	}
	var flags recoveryFlags
	flags.add(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("by"))
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would change, but write nothing")
	setAside := cmd.Flags().Int64Slice("set-aside", nil, "worker `NUMBERS` that 'firn sql' or 'firn backfill' set aside after the last write that survived")
	return withStores(cmd, config.StoreFlags|config.SegmentFlags|config.WindowFlags, func(set *stores.Set, _ []string) error {
		shown := &stages{out: cmd.ErrOrStderr()}
		run, err := flags.recovery(set.Config, shown)
		if err != nil {
			return err
		}
		plan, err := set.PlanRecovery(cmd.Context(), cmd.Flags().Changed("namespace"))
		if err != nil {
			return err
		}
		run.DryRun, run.SetAside = *dryRun, *setAside
		if err := checkSetAside(set, plan, run.SetAside); err != nil {
			return err
		}
		if !run.DryRun {
			fmt.Fprintln(cmd.ErrOrStderr(), "Asking running servers how far their keys had got. This takes a few seconds.")
		}
		reports, err := run.Run(cmd.Context(), plan.Namespaces)
		if shown.end(); err != nil {
			return fmt.Errorf("the recovery has not finished, so run it again: %w", err)
		}
		out := cmd.OutOrStdout()
		for i, report := range reports {
			printRecovered(out, plan.Places[i], report, run.DryRun)
		}
		for _, left := range plan.Left {
			fmt.Fprintf(out, "Left out: %s.\n", left)
		}
		printUnknowable(out, run.By)
		if run.DryRun {
			fmt.Fprintln(out, "This was a dry run: nothing was written. A real run also asks running servers, so its marks may be higher.")
		}
		return nil
	})
}

func checkSetAside(set *stores.Set, plan stores.RecoveryPlan, workers []int64) error {
	if len(workers) == 0 {
		return nil
	}
	if slices.ContainsFunc(plan.Namespaces, func(n recovery.Namespace) bool { return n.Name != set.Config.Namespace }) {
		return usagef("--set-aside is for one namespace, and the store has several: name it with --namespace")
	}
	if slices.Min(workers) < 0 {
		return usagef("--set-aside takes worker numbers from 0, as in --set-aside 1022,1023")
	}
	return nil
}

type recoveredRow recovery.KeyChange

func (r recoveredRow) cells() []any {
	reached := "-"
	if r.Halted {
		reached = fmt.Sprint(r.HighestMark)
	}
	return []any{printable(r.Name), r.Mark, reached, r.To, cmp.Or(r.note(), "-")}
}

// note says what the numbers alone would hide.
func (r recoveredRow) note() string {
	var notes []string
	if r.Spec.Family {
		notes = append(notes, "family")
	}
	if r.Retired {
		notes = append(notes, "retired")
	}
	if r.Spent {
		notes = append(notes, "no IDs left")
	}
	return strings.Join(notes, ", ")
}

func printRecoveredKeys(w io.Writer, report recovery.KeyReport) {
	if len(report.Keys) == 0 {
		return
	}
	rows := make([]recoveredRow, len(report.Keys))
	for i, change := range report.Keys {
		rows[i] = recoveredRow(change)
	}
	_ = printRows(w, false, []string{"KEY", "MARK", "HAD REACHED", "NEW MARK", "NOTE"}, rows) // the work is done, whoever reads of it
	if more := report.KeyCount + report.Families - len(rows); more > 0 {
		fmt.Fprintf(w, "The table leaves out %d more. 'firn keys list' shows their marks, with --prefix for a family's keys.\n", more)
	}
	if report.Spent > 0 {
		fmt.Fprintf(w, "This leaves %d of them with no IDs. A dated key resumes in its next period, and a bounded one once its max "+
			"is above its new mark. For a family, that holds for the keys that it creates from now on.\n", report.Spent)
	}
}

func printRecovered(w io.Writer, place string, report recovery.Report, dryRun bool) {
	verb, keys := "Raised", count(report.KeyCount, "key")
	if dryRun {
		verb = "Would raise"
	}
	switch {
	case report.Families == 1:
		keys += ", 1 family"
	case report.Families > 1:
		keys += fmt.Sprintf(", %d families", report.Families)
	}
	fmt.Fprintf(w, "%s %s and %s in %s.\n", verb, keys, count(report.Workers, "worker"), place)
	printRecoveredKeys(w, report.KeyReport)
	switch {
	case report.Floor.IsZero():
	case report.NoLayout:
		fmt.Fprintf(w, "The store has no layout here. If snowflake IDs were issued, give the next process their --layout; they go on from %s.\n",
			report.Floor.Format(inspect.TimeFormat))
	default:
		fmt.Fprintf(w, "New snowflake IDs have times from %s, until the clock catches up.\n", report.Floor.Format(inspect.TimeFormat))
	}
}

func printUnknowable(w io.Writer, by int64) {
	fmt.Fprintf(w, `
A recovery cannot know:
  - whether a key reserved more than %d IDs in the lost writes. Compare each new mark with the highest ID in use.
  - of keys that were created in the lost writes, unless a running server has used them. Create those again, above their highest ID.
  - of families that were created, or settings that were changed, in the lost writes. Do that again, and start a family above its highest ID.
  - of workers that 'firn sql' or 'firn backfill' set aside in the lost writes. Name them with --set-aside.
  - of ranges that Firn's clients hold in memory, such as a LocalKey in Go. Restart those programs.
  - whether IDs have already been repeated. 'firn audit' finds them in exports.
`, by)
}
