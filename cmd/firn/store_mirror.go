package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/handover"
	"github.com/firn/firn/internal/app/stores"
)

func newSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync --mirror URL",
		Short: "Bring both stores of a mirror up to date",
		Long: `Bring both stores of a mirror up to date. It is safe while servers run.

It starts to mirror the namespace if that is not mirrored yet. From then on a process
that names only one of the two stores is refused when it starts.`,
		Example: `  firn store sync --store postgres://firn@db/firn --mirror redis://cache`,
	}
	return withStores(cmd, config.StoreFlags, func(set *stores.Set, _ []string) error {
		shown := &stages{out: cmd.ErrOrStderr()}
		defer shown.end()
		return set.Sync(cmd.Context(), shown.report, func(r stores.Synced) {
			if shown.end(); r.Skipped {
				fmt.Fprintf(cmd.ErrOrStderr(), "Namespace %q is not mirrored in these stores, and was left alone; --namespace names it.\n", r.Namespace)
				return
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Namespace %q is up to date in both stores: %s, of which %d went to %s and %d to %s.\n",
				r.Namespace, count(r.Records, "record"), r.Behind[0], r.Stores[0], r.Behind[1], r.Stores[1])
		})
	})
}

func newUnmirrorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unmirror --mirror URL [--keep store|mirror]",
		Short: "Go on with one store of a mirror, and fence the other",
		Long: `Go on with one store of a mirror. Running servers follow within seconds, with no restart.

If the other store can be reached, the kept one gets all that it had, and it is fenced
for good. If not, the kept store must never have lost a write since the last sync.
In doubt add --by, which then recovers the kept store as 'firn store recover' does.`,
		Example: `  firn store unmirror --store postgres://firn@db/firn --mirror redis://cache
  firn store unmirror --store sqlite:firn.db --mirror postgres://firn@db/firn --keep mirror`,
	}
	keep := cmd.Flags().String("keep", "store", "the `SETTING` that names the store to go on with: store or mirror")
	var flags recoveryFlags
	flags.add(cmd)
	return withStores(cmd, config.StoreFlags|config.WindowFlags, func(set *stores.Set, _ []string) error {
		if *keep != "store" && *keep != "mirror" {
			return usagef("--keep must be the word store or the word mirror") // not quoted: it may be a URL
		}
		shown := &stages{out: cmd.ErrOrStderr()}
		defer shown.end()
		how := stores.Unmirroring{KeepMirror: *keep == "mirror", Progress: shown.report}
		if cmd.Flags().Changed("by") {
			recovery, err := flags.recovery(set.Config, shown)
			if err != nil {
				return err
			}
			how.Recovery = &recovery
		}
		err := set.Unmirror(cmd.Context(), how, func(r stores.Unmirrored) {
			shown.end()
			printUnmirrored(cmd.OutOrStdout(), r, int64(flags.by))
		})
		if errors.Is(err, handover.ErrNotWhole) {
			err = fmt.Errorf("%w, and the other store cannot supply what it lacks. Bring the other store back, or add --by N, with N %s", err, meaningOfBy)
		}
		return err
	})
}

func printUnmirrored(w io.Writer, r stores.Unmirrored, by int64) {
	for _, report := range r.Recovered {
		printRecovered(w, "store "+r.Kept, report, false)
		printUnknowable(w, by)
	}
	fmt.Fprintf(w, "Namespace %q goes on in store %s alone. Name only that store from now on.\n", r.Namespace, r.Kept)
	if r.Fenced {
		fmt.Fprintf(w, "Store %s is fenced: nothing can be reserved there any more.\n", r.Dropped)
	} else {
		fmt.Fprintf(w, "Store %s is not fenced (%v). If it comes back, run this command again.\n", r.Dropped, r.Unreachable)
	}
	if !r.Whole && r.Recovered == nil {
		fmt.Fprintf(w, "Nothing could be compared. If store %s has failed over or been restored since the two were last in sync, "+
			"run 'firn store recover' now.\n", r.Kept)
	}
}
