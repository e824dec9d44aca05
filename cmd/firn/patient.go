package main

import (
	"context"
	"errors"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/clock/pause"
	"github.com/firn/firn/lease"
)

const (
	maxPatience = 30 * time.Second
	retryPause  = 100 * time.Millisecond
)

// A patientGenerator waits at its ceiling for a late renewal.
type patientGenerator struct{ *lease.Generator }

func (g patientGenerator) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	for end := time.Now().Add(maxPatience); ; {
		ids, err := g.Generator.AppendIDs(ctx, dst, n)
		if !errors.Is(err, firn.ErrUnavailable) || time.Now().After(end) {
			return ids, err
		}
		if interrupted := pause.For(ctx, retryPause); interrupted != nil {
			return ids, errors.Join(err, interrupted)
		}
	}
}
