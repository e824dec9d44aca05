package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/firn/firn"
)

// The values of --steps.
const (
	widenSteps = "widen"
	swapSteps  = "swap"
)

func (r *backfillRun) printSteps(ctx context.Context, out io.Writer) error {
	move, err := r.job.ReadMove(ctx)
	if err != nil {
		return err
	}
	fmt.Fprint(r.messages, move.Dependents())
	script, possible := move.Script()
	if !possible {
		return errors.New("no steps were printed, for the reasons above")
	}
	_, err = io.WriteString(out, script)
	return err
}

// listDependents only warns of a catalogue that it cannot read, since the fill does not need it.
func (r *backfillRun) listDependents(ctx context.Context) error {
	move, err := r.job.ReadMove(ctx)
	switch {
	case errors.Is(err, firn.ErrInvalid):
		return err
	case err != nil:
		fmt.Fprintf(r.messages, "WARNING: %v\n", err)
	default:
		fmt.Fprint(r.messages, move.Dependents())
	}
	return nil
}

// advice reads the catalogue again, because a fill can take hours.
func (r *backfillRun) advice(ctx context.Context) string {
	move, err := r.job.ReadMove(ctx)
	if err != nil {
		return fmt.Sprintf("The remaining steps are not known: %v\n", err)
	}
	return r.job.Advice(move)
}
