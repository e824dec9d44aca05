package sim

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
)

const idsChecked = "IDs checked"

// A scenario is one kind of run.
type scenario struct {
	name string
	run  func(*world)

	// mustHit names the faults and rare branches that it exists to reach.
	mustHit []string
}

// scenarios are taken in turn, by seed.
var scenarios = []*scenario{
	&leaseFaults, &segmentFaults, &leaseFaults, &leaseRollback,
	&leaseFaults, &segmentFaults, &leaseFaults, &segmentRollback,
	&mirroredLeases, &mirroredSegments, &mirroredLeasesCalm, &hiddenLoss,
	&mirroredLeases, &mirroredSegments, &mirroredSegmentsCalm, &hiddenLoss,
	&mirroredLeases, &mirroredSegments, &mirroredLeasesCalm, &mirrorLeftovers,
	&mirroredLeases, &mirroredSegments, &mirroredSegmentsCalm, &mirroredLeases,
}

var commonFaults = []string{
	"fault: crash", "fault: clean close", "fault: pause", "fault: pause inside a store call",
	"fault: partition", "fault: store down", "fault: lost request", "fault: lost reply to a write", "fault: slow reply",
	"fault: delayed write", "fault: write lands after its caller gave up", "fault: retried write reports a conflict",
	"fault: stale read", "fault: lagging replica", "store: write conflicts", "store: call times out",
}

func scenarioOf(scenarios []*scenario, seed uint64) *scenario {
	return scenarios[seed%uint64(len(scenarios))]
}

// simulate runs one seed and returns the digest of all that happened.
func simulate(t *testing.T, scenarios []*scenario, seed uint64, counts tally, narration io.Writer) (digest uint64) {
	t.Helper()
	var failure string
	// The label puts the seed in the traceback of a panic or a hang.
	pprof.Do(context.Background(), pprof.Labels("FIRNTEST_SIM_SEED", fmt.Sprint(seed)), func(context.Context) {
		synctest.Test(t, func(*testing.T) {
			w := newWorld(seed, counts, narration)
			scenarioOf(scenarios, seed).run(w)
			digest, failure = w.digest, w.failure
			w.end()
		})
	})
	if failure != "" {
		t.Fatalf("seed %d (%s) failed %s\nreplay: FIRNTEST_SIM_SEED=%[1]d go test ./internal/testing/sim -run %[4]s -v",
			seed, scenarioOf(scenarios, seed).name, failure, t.Name())
	}
	return digest
}

func numberFromEnv(t *testing.T, name string) (n uint64, set bool) {
	t.Helper()
	text := strings.TrimSpace(os.Getenv(name))
	if text == "" {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s must be a whole number, not %q", name, text)
	}
	return n, true
}

func TestSeeds(t *testing.T) { runSeeds(t, scenarios, 6000) }

func runSeeds(t *testing.T, scenarios []*scenario, defaultSeeds uint64) {
	if seed, set := numberFromEnv(t, "FIRNTEST_SIM_SEED"); set {
		simulate(t, scenarios, seed, tally{}, t.Output())
		return
	}
	t.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1")
	// One goroutine runs at a time, and handing over is cheapest within one thread.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(400))

	if testing.Short() {
		// Enough for the race detector, which is far slower, but not to reach every branch.
		for seed := range defaultSeeds / 25 {
			simulate(t, scenarios, seed, tally{}, nil)
		}
		return
	}
	// The counts need the default number of seeds, so the variable can only raise it.
	seeds, _ := numberFromEnv(t, "FIRNTEST_SIM_SEEDS")
	tallies := map[*scenario]tally{}
	for _, s := range scenarios {
		tallies[s] = tally{}
	}
	first, _ := numberFromEnv(t, "FIRNTEST_SIM_FIRST") // so that several cores can share a run
	for seed := first; seed < first+max(seeds, defaultSeeds); seed++ {
		counts := tallies[scenarioOf(scenarios, seed)]
		counts["seeds"]++
		simulate(t, scenarios, seed, counts, nil)
	}
	for i, s := range scenarios {
		if slices.Index(scenarios, s) == i {
			s.report(t, tallies[s])
		}
	}
}

// report logs the counts, and fails if a fault or a branch was never reached.
func (s *scenario) report(t *testing.T, counts tally) {
	t.Helper()
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&table, "\n%12d  %s", counts[name], name)
	}
	t.Logf("%s:%s", s.name, &table)
	for _, name := range s.mustHit {
		if counts[name] == 0 {
			t.Errorf("no seed of %q reached %q", s.name, name)
		}
	}
}

func TestReplayIsIdentical(t *testing.T) {
	seedOf, scenarios := map[uint64]uint64{}, slices.Concat(scenarios, kindScenarios, kindScenarios)
	for seed := range uint64(150) {
		digest := simulate(t, scenarios, seed, tally{}, nil)
		if other, seen := seedOf[digest]; seen {
			t.Fatalf("seeds %d and %d have one digest, so it does not tell runs apart", other, seed)
		}
		seedOf[digest] = seed
		if simulate(t, scenarios, seed, tally{}, io.Discard) != digest {
			t.Fatalf("seed %d (%s) ran differently the second time", seed, scenarioOf(scenarios, seed).name)
		}
	}
}
