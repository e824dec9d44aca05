// Package backend holds what every store backend does the same way.
package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/store"
)

// Timeout is the longest that one store call may take.
const Timeout = 5 * time.Second

// Deadline bounds one store call by [Timeout], unless ctx ends sooner.
func Deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, Timeout)
}

// Await runs work under [Deadline] and returns when that ends, even if work
// does not. It is for drivers that cannot be interrupted.
func Await[T any](ctx context.Context, work func(context.Context) (T, error)) (T, error) {
	var none, result T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	ctx, cancel := Deadline(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return result, Cause(ctx, err)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// Cause makes a failure match its context's error once the context has ended,
// which not every driver does.
func Cause(ctx context.Context, err error) error {
	ended := ctx.Err()
	if deadline, ok := ctx.Deadline(); ended == nil && ok && !time.Now().Before(deadline) {
		ended = context.DeadlineExceeded // a socket's deadline can fire before the context's
	}
	if err == nil || ended == nil || errors.Is(err, ended) {
		return err
	}
	return fmt.Errorf("%w: %w", ended, err)
}

// Sort puts records in the order that List promises.
func Sort(records []store.Record) {
	slices.SortFunc(records, func(a, b store.Record) int { return strings.Compare(a.Name, b.Name) })
}

// EncodeAttrs gives attributes their stored form, a JSON object.
func EncodeAttrs(attrs map[string]string) string {
	if len(attrs) == 0 {
		return "{}"
	}
	text, _ := json.Marshal(attrs) // a map of strings cannot fail
	return string(text)
}

// Damaged describes a stored record that cannot be read.
func Damaged(name string, err error) error {
	return fmt.Errorf("record %q is not in Firn's format: %w", name, err)
}
