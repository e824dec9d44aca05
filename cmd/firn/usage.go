package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
)

// A usageError is a fault in the command line or the settings.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode is 0 for success, 1 for a failure and 2 for wrong usage.
func exitCode(err error) int {
	switch {
	case err == nil, errors.Is(err, errOutputClosed):
		return 0
	case errors.As(err, new(usageError)), errors.As(err, new(config.Error)), errors.Is(err, firn.ErrInvalid):
		return 2
	}
	return 1
}

// arguments accepts exactly the named arguments. Its error does not repeat what
// was typed, which may be a store URL that lost its flag.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == len(names):
			return nil
		case len(names) == 0:
			return fmt.Errorf("'%s' takes only flags, as in: %s", cmd.CommandPath(), cmd.UseLine())
		}
		return fmt.Errorf("'%s' takes %s, but got %d arguments", cmd.CommandPath(), strings.Join(names, " and "), len(args))
	}
}

// needSubcommand runs for a group of commands. Like arguments, it repeats only a word that is nearly right.
func needSubcommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			names = append(names, child.Name())
		}
	}
	choices := fmt.Sprintf("'%s' needs one of these commands: %s", cmd.CommandPath(), strings.Join(names, ", "))
	switch {
	case len(args) == 0 && !cmd.HasParent():
		return cmd.Help()
	case len(args) == 0:
		return errors.New(choices)
	case args[0] == "version" && !cmd.HasParent():
		return errors.New(`unknown command "version": did you mean 'firn --version'?`)
	}
	if near := config.Nearest(strings.ToLower(args[0]), names); near != "" {
		return fmt.Errorf("unknown command %q: did you mean '%s %s'?", args[0], cmd.CommandPath(), near)
	}
	return fmt.Errorf("unknown command: %s", choices)
}

// explainUsage returns what to tell the user when cobra has refused a command line with err.
func explainUsage(cmd *cobra.Command, args []string, err error) error {
	// A group has no flags, so cobra trips over those of a mistyped command before it sees the name.
	if _, rest, findErr := cmd.Root().Find(args); findErr == nil && cmd.HasSubCommands() {
		words := pflag.NewFlagSet("", pflag.ContinueOnError)
		words.ParseErrorsAllowlist.UnknownFlags = true
		words.AddFlagSet(cmd.Flags())
		if words.Parse(rest) == nil && (words.NArg() > 0 || cmd.HasParent()) {
			err = needSubcommand(cmd, words.Args())
		}
	}
	return usagef("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
}

var flagName = regexp.MustCompile(`^[\pL\d_-]*`)

// explainFlagError suggests the nearest flag. It repeats no URL, where pflag
// would quote the password of -store=URL, --store:URL or -n URL.
func explainFlagError(cmd *cobra.Command, err error) error {
	var (
		syntax  *pflag.InvalidSyntaxError
		value   *pflag.InvalidValueError
		unknown *pflag.NotExistError
	)
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("bad flag syntax: %s", flagName.FindString(syntax.GetSpecifiedFlag()))
	case errors.As(err, &value) && strings.Contains(value.GetValue(), ":"):
		return fmt.Errorf("--%s cannot take that value", value.GetFlag().Name)
	case !errors.As(err, &unknown):
		return err
	}
	dashes, typed := "--", unknown.GetSpecifiedName()
	if short := unknown.GetSpecifiedShortnames(); short != "" {
		dashes, typed = "-", short
	}
	typed = flagName.FindString(typed)
	if _, err := strconv.ParseUint(typed, 10, 64); err == nil && dashes == "-" {
		return fmt.Errorf("unknown flag -%s: put -- before a negative number", typed)
	}
	if dashes == "--" && cmd.Flags().Lookup(typed) != nil {
		return fmt.Errorf("unknown flag: give --%s and its value as two arguments, or join them with =", typed)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if near := config.Nearest(strings.ToLower(typed), names); near != "" {
		return fmt.Errorf("unknown flag %s%s: did you mean --%s?", dashes, typed, near)
	}
	return fmt.Errorf("unknown flag %s%s", dashes, typed)
}

// A decimal is a flag that reads 0100 as a hundred, where pflag's own would read octal.
type decimal int64

func (d *decimal) String() string { return strconv.FormatInt(int64(*d), 10) }

func (*decimal) Type() string { return "N" }

func (d *decimal) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return errors.New("want a whole number in digits only, below 2^63")
	}
	*d = decimal(n)
	return nil
}
