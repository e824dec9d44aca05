package main

import (
	"context"
	"io"

	"github.com/firn/firn"
)

const printBatch = 100_000

// A lineSource takes n IDs, and appends a line for each to text.
type lineSource func(ctx context.Context, text []byte, n int) ([]byte, error)

func idLines(source firn.Source) lineSource {
	var ids []firn.ID
	return func(ctx context.Context, text []byte, n int) (_ []byte, err error) {
		ids, err = source.AppendIDs(ctx, ids[:0], n)
		for _, id := range ids {
			text, _ = id.AppendText(text)
			text = append(text, '\n')
		}
		return text, err
	}
}

func labelLines(take func(ctx context.Context, n int) ([]string, error)) lineSource {
	return func(ctx context.Context, text []byte, n int) ([]byte, error) {
		labels, err := take(ctx, n)
		for _, label := range labels {
			text = append(append(text, label...), '\n')
		}
		return text, err
	}
}

// printLines works in batches, so that any count takes little memory and can be interrupted.
func printLines(ctx context.Context, w io.Writer, take lineSource, count int) (err error) {
	var text []byte
	for ; count > 0; count -= printBatch {
		if err := ctx.Err(); err != nil {
			return err
		}
		if text, err = take(ctx, text[:0], min(count, printBatch)); err != nil {
			return err
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}
