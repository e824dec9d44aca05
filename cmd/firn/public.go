package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/audit/idscan"
	"github.com/firn/firn/internal/app/inspect/idtext"
	"github.com/firn/firn/publicid"
)

func newPublicCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "public",
		Short: "Turn IDs into public IDs, which hide time and volume, and back",
		Long: `Turn IDs into public IDs such as ord_2nM7gB17Q5NY0dqdokK91w, and back. Without the
key, a public ID shows neither when it was made nor how many there are. It is no
access control: whoever has seen one can present it.`,
		Example: `  (umask 077; firn public keygen > public.keys)
  export FIRN_PUBLIC_ID_KEYS_FILE=public.keys
  firn public encode ord 529448671641604103 | firn public decode`,
	}
	cmd.AddCommand(newKeygenCommand(), newEncodeCommand(), newDecodeCommand())
	return cmd
}

func newKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "keygen",
		Short:             "Print a new secret key for public IDs",
		Example:           `  (umask 077; firn public keygen > public.keys)`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var key [32]byte
			rand.Read(key[:])
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%x\n", key)
			return err
		},
	}
}

func newEncodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "encode PREFIX [ID...]",
		Short: "Print the public ID of each ID",
		Long: `Print the public ID of each ID, under the first key. With no ID, or with -, it reads
standard input: one ID a line, or a column of CSV, TSV, JSON, or mysql or psql output.`,
		Example: `  firn public encode ord 529448671641604103 --public-id-keys-file public.keys
  firn next -n 3 | firn public encode ord
  firn public encode ord --json --column order_id < orders.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			// A prefix may be all digits, but alone it is far likelier an ID.
			if len(args) == 0 || len(args) == 1 && strings.Trim(args[0], "0123456789") == "" {
				return errors.New("give a prefix before the IDs, as in: firn public encode ord 529448671641604103")
			}
			return nil
		},
	}
	options := addReadingFlags(cmd)
	return withPublicKeys(cmd, func(p *publicPrinter, args []string) error {
		codec, err := publicid.New(args[0], p.keys)
		if err != nil {
			return err
		}
		each := func(r idtext.Reading) error {
			if r.ID > math.MaxInt64 {
				return usagef("only an ID from 0 to 2^63-1 has a public ID, and %d is above that or was negative", r.ID)
			}
			text, err := codec.Encode(firn.ID(r.ID))
			if err != nil {
				return err
			}
			return p.print(firn.ID(r.ID), text, text)
		}
		switch ids := args[1:]; {
		case !meansInput(ids):
			return p.allOrNothing(func() error { return inspectArguments(cmd, ids, *options, each) })
		case len(ids) == 0 && inputIsTerminal(cmd):
			return usagef("give one or more IDs, or pipe them in, as in: firn next | firn public encode ord")
		}
		return inspectInput(cmd, *options, each)
	})
}

func newDecodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decode [PUBLIC_ID...]",
		Short: "Print the ID of each public ID",
		Long: `Print the ID of each public ID, of any prefix and under any of the keys. With no
argument, or with -, it reads standard input: one a line, or a column of CSV, TSV,
JSON, or mysql or psql output.`,
		Example: `  firn public decode ord_2nM7gB17Q5NY0dqdokK91w --public-id-keys-file public.keys
  firn public decode ord_2nM7gB17Q5NY0dqdokK91w | firn inspect
  firn public decode --json --column order < refunds.csv`,
	}
	column := cmd.Flags().String("column", "", "`NAME` or number of the column that holds the public IDs")
	return withPublicKeys(cmd, func(p *publicPrinter, args []string) error {
		switch {
		case !meansInput(args):
			return p.allOrNothing(func() error {
				for i, arg := range args {
					if err := p.decode(arg); err != nil {
						return fmt.Errorf("argument %d: %w", i+1, err)
					}
				}
				return nil
			})
		case len(args) == 0 && inputIsTerminal(cmd):
			return usagef("give one or more public IDs, or pipe them in")
		}
		summary, err := idscan.ScanNotation(standardInput(cmd), *column, idscan.Notation{Shape: pastedPublicID, Read: p.decode})
		if p.outputErr != nil {
			return p.outputErr
		}
		return reportScan(cmd, summary, err)
	})
}

// pastedPublicID matches a public ID, with the quotes, brackets or punctuation that were copied along with it.
var pastedPublicID = regexp.MustCompile(`^[^\pL\pN_]*((\w+)_[[:alnum:]]{22})[^\pL\pN_]*$`)

type publicPrinter struct {
	w         io.Writer
	asJSON    bool
	keys      string
	codecs    map[string]*publicid.Codec // by prefix, once a public ID has proved it right
	outputErr error
}

func (p *publicPrinter) decode(pasted string) (err error) {
	match := pastedPublicID.FindStringSubmatch(pasted)
	if match == nil {
		return usagef("this is not a public ID, which is a prefix, an underscore and 22 letters and digits")
	}
	text, prefix := match[1], match[2]
	codec := p.codecs[prefix]
	if codec == nil {
		if codec, err = publicid.New(prefix, p.keys); err != nil {
			return err
		}
	}
	id, err := codec.Decode(text)
	if err != nil {
		return err
	}
	p.codecs[prefix] = codec
	return p.print(id, text, id.String())
}

func (p *publicPrinter) print(id firn.ID, text, plain string) error {
	if p.asJSON {
		p.outputErr = printJSON(p.w, struct {
			ID       firn.ID `json:"id"`
			PublicID string  `json:"public_id"`
		}{id, text})
	} else {
		_, p.outputErr = fmt.Fprintln(p.w, plain)
	}
	return p.outputErr
}

// allOrNothing holds back what work prints until it has succeeded.
func (p *publicPrinter) allOrNothing(work func() error) error {
	var lines strings.Builder
	out := p.w
	p.w = &lines
	if err := work(); err != nil {
		return err
	}
	_, err := io.WriteString(out, lines.String())
	return err
}
