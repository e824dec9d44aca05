package snowflake

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/firn/firn"
)

// FromEnv is [New] with the region from REGION_ID (default 0) and the worker
// from WORKER_ID. It never guesses a worker: WORKER_ID must be set.
func FromEnv(opts ...Option) (*Generator, error) {
	const advice = "set WORKER_ID to a number that no other process in its REGION_ID uses (each 0..31 in the default layout)"
	region, regionErr := envNumber("REGION_ID", "0")
	worker, workerErr := envNumber("WORKER_ID", "")
	if err := cmp.Or(regionErr, workerErr); err != nil {
		return nil, fmt.Errorf("%w: %w; %s", firn.ErrInvalid, err, advice)
	}
	g, err := New(region, worker, opts...)
	if errors.Is(err, firn.ErrInvalid) {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	return g, err
}

func envNumber(name, fallback string) (uint32, error) {
	text := cmp.Or(strings.TrimSpace(os.Getenv(name)), fallback)
	if text == "" {
		return 0, fmt.Errorf("%s is not set", name)
	}
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s is %.40q, not a whole number from 0 up", name, text)
	}
	return uint32(n), nil
}
