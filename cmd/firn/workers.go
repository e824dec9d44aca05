package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/lease"
)

type workerRow struct {
	Worker  int64  `json:"worker"`
	State   string `json:"state"`
	Pinned  bool   `json:"pinned"`
	Holder  string `json:"holder"`
	Address string `json:"address"`
	Ceiling string `json:"ceiling,omitempty"`
}

func (r workerRow) cells() []any {
	state := r.State
	if r.Pinned {
		state += ", pinned"
	}
	return []any{r.Worker, state, printable(r.Ceiling), printable(r.Address), printable(r.Holder)}
}

func newWorkersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "Show who holds which worker number, and until when",
		Long: `Show who holds which worker number. The ceiling is the time up to which the holder
may issue; a live holder keeps moving it. Numbers that were never used are left out.`,
		Example: `  firn workers
  firn workers --json --store postgres://firn@db/firn`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(cmd)
	addSettings(cmd, config.StoreFlags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		if err := set.OpenWorkers(cmd.Context(), stores.Look); err != nil {
			return err
		}
		registry, err := set.Registry(cmd.Context())
		if err != nil {
			return err
		}
		if len(registry.Workers) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "No worker number has been used yet in %s.\n", describePlace(set.Config, set.Main))
			return nil
		}
		rows := make([]workerRow, len(registry.Workers))
		for i, w := range registry.Workers {
			rows[i] = workerRow{Worker: w.Number, State: string(w.State), Pinned: w.Pinned, Holder: w.Holder, Address: w.Address}
			if w.State != lease.Aside {
				rows[i].Ceiling = w.Ceiling.UTC().Format(inspect.TimeFormat)
			}
		}
		return printRows(cmd.OutOrStdout(), *asJSON, []string{"WORKER", "STATE", "CEILING", "ADDRESS", "HOLDER"}, rows)
	}
	return cmd
}
