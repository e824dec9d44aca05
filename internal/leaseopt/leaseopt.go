// Package leaseopt holds the settings behind lease.Option, so that Firn's own
// packages can set the ones that are not part of the public API.
package leaseopt

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/clock"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/snowflake"
)

// Settings are the result of all options. A nil pointer means "not given".
type Settings struct {
	Namespace string
	Space     *string
	Layout    *snowflake.Layout
	Region    *int64
	Worker    *int64
	Workers   *[2]int64 // lowest and highest
	Width     int
	MaxWindow time.Duration
	Address   string
	Logger    *slog.Logger

	Member  *space.Member // made from Space, unless the process has one to share
	Clock   clock.Clock
	Rand    *rand.Rand // used by one goroutine at a time
	Guard   Guard
	FromTop bool             // lease the highest free numbers, not the lowest
	Runs    *batch.RunSource // is set by lease.New
	Vacancy *Vacancy         // is set by lease.List
}

// A Vacancy says what a new generator with some settings would find.
type Vacancy struct {
	Lo, Hi  int64 // the flat numbers that it may take, inclusive
	Free    int64 // how many of them it could take now, counted up to MostCounted
	Local   int64 // how many more it could if the processes on this host stopped
	Refusal error // why it would not start, or nil
}

// MostCounted bounds the work of a Vacancy in a layout with very many workers.
const MostCounted = 1 << 16

// VacancyTo returns the lease.Option that makes lease.List fill in vacancy. For a pinned
// worker that is in use, List then watches as long as lease.New would.
func VacancyTo(vacancy *Vacancy) func(*Settings) { return func(s *Settings) { s.Vacancy = vacancy } }

// A Guard speaks for another system that takes worker numbers from the same space.
type Guard interface {
	// Barred tells which numbers are not worth trying. It is read before claiming.
	Barred(ctx context.Context) (func(worker int64) bool, error)

	// Admit is asked before a number is claimed and before each renewal. False gives the number back.
	Admit(ctx context.Context, worker int64) (bool, error)
}

// Beside returns the lease.Option for sharing the worker numbers with the guard's
// system. Such systems count up from 0, so Firn leases from the top.
func Beside(guard Guard) func(*Settings) {
	return func(s *Settings) { s.Guard, s.FromTop = guard, true }
}

// As returns the lease.Option for taking part in the space as member.
func As(member *space.Member) func(*Settings) { return func(s *Settings) { s.Member = member } }

// RunsTo returns the lease.Option that makes lease.New put the generator's source of runs in source.
func RunsTo(source *batch.RunSource) func(*Settings) { return func(s *Settings) { s.Runs = source } }
