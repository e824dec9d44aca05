// Package sim is a seeded simulator, made of tests alone. It runs the real lease,
// engine and segment code as many processes on fake time, injects faults, and
// checks every ID against what the store acknowledged. Some runs have a
// mirror, either of whose stores is rolled back or wiped at any point.
//
// One scheduler wakes one blocked store call, timer or caller at a time and waits
// until all goroutines are blocked again, so a seed decides the whole run.
//
//	go test ./internal/testing/sim -run Seeds -v                             # prints the counts
//	FIRNTEST_SIM_SEEDS=100000 go test ./internal/testing/sim -run Seeds -v -timeout 0
//	FIRNTEST_SIM_SEED=42 go test ./internal/testing/sim -run Seeds -v        # replays one seed, event by event
//
// With -run KeyKinds the same goes for dated, ordered and bounded keys and families.
// FIRNTEST_SIM_FIRST sets the first seed, so that several processes can share a run.
package sim
