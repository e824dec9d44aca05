package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/snowflake"
)

// version is set by the linker in a release.
var version string

// Run runs the command that args name, until it is done or ctx ends.
func Run(ctx context.Context, args []string) error {
	root := newRootCommand()
	root.SetOut(pipeWriter{os.Stdout})
	return execute(ctx, root, args)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "firn",
		Short: "Firn hands out unique 64-bit IDs: snowflake IDs, and a counter for each key",
		Example: `  firn serve                  # a server on this machine, with no set-up
  firn next -n 3              # three snowflake IDs
  firn next | firn inspect    # what is in one
  firn keys create order      # a counter: 1, 2, 3, ...
  firn next --key order`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("firn {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(commands()...)
	return root
}

// addCompletionCommand adds cobra's own command, and the examples that it lacks.
// The command keeps the output that root has now.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"bash":       "  source <(firn completion bash)",
		"zsh":        "  source <(firn completion zsh)",
		"fish":       "  firn completion fish | source",
		"powershell": "  firn completion powershell | Out-String | Invoke-Expression",
	}
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = examples["bash"]
		for _, shell := range completion.Commands() {
			shell.Example = examples[shell.Name()]
		}
	}
}

func execute(ctx context.Context, root *cobra.Command, args []string) error {
	root.SetArgs(args)
	addCompletionCommand(root)
	ran := false
	prepare(root, &ran)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err != nil && !ran:
		return explainUsage(cmd, args, err)
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		return errors.New("interrupted")
	}
	return err
}

// prepare makes every command set ran once cobra has accepted its flags and
// arguments, and makes a group of commands refuse a name that is not in it.
func prepare(cmd *cobra.Command, ran *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*ran = true
			return run(cmd, args)
		}
	} else if !cmd.Runnable() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, needSubcommand
	}
	for _, child := range cmd.Commands() {
		prepare(child, ran)
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// addSettings gives a command the flags of the groups. It reads them with loadSettings.
func addSettings(cmd *cobra.Command, groups config.Group) {
	cmd.Flags().SortFlags = false
	config.AddFlags(cmd.Flags(), groups)
	for flag, choices := range map[string][]string{
		"layout":        snowflake.PresetNames(),
		"only":          {string(config.Snowflake), string(config.Segment)},
		"segment-table": {"SEGMENT_ID_TABLE", "leaf_alloc"},
		"log-format":    {"text", "json"},
		"log-level":     {"debug", "info", "warn", "error"},
	} {
		// This fails only for a flag that the command does not have.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

// loadSettings reads a command's flags, the environment and the file. It opens no store yet.
func loadSettings(cmd *cobra.Command) (*stores.Set, error) {
	cfg, err := config.Load(cmd.Flags(), os.Environ())
	if err != nil {
		return nil, usageError{err}
	}
	logger := cfg.Logger(cmd.ErrOrStderr())
	for _, warning := range cfg.Warnings {
		logger.Warn(warning)
	}
	return stores.New(cfg, logger), nil
}

// withStores completes a command that takes the groups of settings, and opens what it needs of their stores.
func withStores(cmd *cobra.Command, groups config.Group, run func(set *stores.Set, args []string) error) *cobra.Command {
	addSettings(cmd, groups)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := loadSettings(cmd)
		if err != nil {
			return err
		}
		defer set.Close()
		return run(set, args)
	}
	return cmd
}

func describePlace(cfg *config.Config, home stores.Home) string {
	if home.Absent {
		return fmt.Sprintf("store %s, which does not exist", home.Name)
	}
	return fmt.Sprintf("namespace %q of store %s", cfg.Namespace, home.Name)
}
