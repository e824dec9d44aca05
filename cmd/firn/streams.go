package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// errOutputClosed reports that the reader of standard output has seen enough.
var errOutputClosed = errors.New("standard output is closed")

// A pipeWriter tells a closed pipe on standard output from one to a store.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = errOutputClosed
	}
	return n, err
}

// standardInput returns the command's input, such that Ctrl-C ends a waiting read.
func standardInput(cmd *cobra.Command) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, cmd.InOrStdin())
		w.CloseWithError(err)
	}()
	context.AfterFunc(cmd.Context(), func() { w.CloseWithError(context.Canceled) })
	return r
}

func inputIsTerminal(cmd *cobra.Command) bool {
	file, ok := cmd.InOrStdin().(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func addJSONFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, one object a line")
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// A row is one line of a listing. Its JSON form is its exported fields.
type row interface{ cells() []any }

// printRows writes a listing as a table under the heading, or as JSON Lines.
func printRows[R row](w io.Writer, asJSON bool, heading []string, rows []R) error {
	if asJSON {
		for _, r := range rows {
			if err := printJSON(w, r); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(heading, "\t"))
	format := strings.Repeat("%v\t", len(heading)-1) + "%v\n"
	for _, r := range rows {
		fmt.Fprintf(table, format, r.cells()...)
	}
	return table.Flush()
}

// printable quotes text from a store if it could break a table or steer the terminal.
func printable(text string) string {
	if text == "" {
		return "-"
	}
	if text != strings.TrimSpace(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
