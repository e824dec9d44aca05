package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn"
)

// recoveryGap is above all that a key of a victim reserves.
const recoveryGap = 1_000_000_000

// TestOneStoreAnnouncesLostWrites takes the steps of TestMirrorOutlivesLostWrites without a mirror, and then recovers.
func TestOneStoreAnnouncesLostWrites(t *testing.T) {
	t.Parallel()
	subtests := map[string]func(*testing.T){
		"postgres standby": func(t *testing.T) { loseWritesAlone(t, postgresFailover(t)) },
		"redis sentinel":   func(t *testing.T) { loseWritesAlone(t, sentinelFailover(t)) },
		"restored dump":    func(t *testing.T) { loseWritesAlone(t, restoredDump(t)) },
		"flushall":         func(t *testing.T) { loseWritesAlone(t, flushAll()(t)) },
	}
	if longForm {
		subtests["mysql replica"] = func(t *testing.T) { loseWritesAlone(t, mysqlFailover(t)) }
		subtests["mariadb semi-sync"] = func(t *testing.T) { loseWritesAlone(t, semiSyncFailover(t)) }
	}
	sideBySide(t, subtests)
}

func loseWritesAlone(t *testing.T, m mishap) {
	running, stopped := aloneVictim(t, "servers running", m), aloneVictim(t, "servers stopped", m)
	stopped.stopped = true
	suffer(m, running, stopped)
	running.restartAndAdd()
	running.canary.requireLost()
	stopped.canary.requireLost()

	recoverStopped(stopped, m.wipes)
	requireAnnounced(t, running, m.wipes)
	recoverRunning(t, running, m.wipes)
}

func aloneVictim(t *testing.T, name string, m mishap) *victim {
	url := m.newStore()
	v := &victim{site: newSite(t, name, "FIRN_STORE="+url), losing: openStore(t, url)}
	createKeys(t, v.losing, 1, victimsKeys)
	return v
}

// A listedKey is a line of "firn keys list --json".
type listedKey struct {
	Key    string
	Mark   firn.ID
	Halted bool
}

func listedKeys(m *machine) map[string]listedKey {
	m.t.Helper()
	keys := map[string]listedKey{}
	for line := range strings.Lines(m.Must("keys", "list", "--json")) {
		var key listedKey
		if err := json.Unmarshal([]byte(line), &key); err != nil {
			m.t.Fatal(err)
		}
		keys[key.Key] = key
	}
	return keys
}

func awaitHalted(m *machine, keys ...string) {
	m.t.Helper()
	patiently(m.t, fmt.Sprint("these keys are halted: ", keys), func() bool {
		listed := listedKeys(m)
		return !slices.ContainsFunc(keys, func(key string) bool { return !listed[key].Halted })
	})
}

// requireAnnounced wants an alarm from every server, and a halt of every key that lost a range whose holder lives.
// Nobody can know of the killed server's ranges, so its keys repeat under the general alarm alone.
func requireAnnounced(t *testing.T, v *victim, wiped bool) {
	for _, b := range v.running() {
		awaitLogged(t, b.server, logLoss)
	}
	awaitHalted(v.machine, slices.Concat(sharedKeys, stayerKeys, lateKeys)...)
	v.awaitAnswers()

	listed := listedKeys(v.machine)
	var ofHalted, ofKilled int64
	repeats := v.tally.repeats()
	for space, count := range repeats {
		switch {
		case space == snowflakes:
		case listed[space].Halted:
			ofHalted += count
		case slices.Contains(killedKeys, space):
			ofKilled += count
		default:
			t.Errorf("key %s repeated %d IDs, and is not halted", space, count)
		}
	}
	if !wiped && ofKilled == 0 { // a wiped store has no key to start again
		t.Error("the killed server's keys did not repeat, so these steps would prove nothing of a mirror")
	}
	t.Logf("at least %d writes lost; of %d IDs these repeated: %d of keys that halted, %d of the killed server's keys, %d snowflake IDs",
		v.lostWrites, v.tally.count(), ofHalted, ofKilled, repeats[snowflakes])
}

func recoverRunning(t *testing.T, v *victim, wiped bool) {
	requireContains(t, v.Must("store", "recover", "--by", fmt.Sprint(recoveryGap)), "Raised", "A recovery cannot know")
	before := v.tally.repeats()
	if wiped { // as the command says of keys that no running server has used
		createKeys(t, v.losing, recoveryGap, killedKeys)
	}
	v.serve(busyKeys)
	for _, b := range v.running() {
		for _, key := range busyKeys {
			eventually(t, "every server has left its old range of "+key, func() bool { return v.tally.last(issuer{b.Process.Pid, key}) >= recoveryGap })
		}
	}
	// A key that never halted goes on in its old range until its server hears of the recovery.
	for key, count := range v.tally.repeats() {
		if slices.Contains(killedKeys, key) {
			before[key] = count
		}
	}
	v.awaitService()
	for _, b := range v.ever {
		b.rest()
	}
	if after := v.tally.repeats(); !maps.Equal(after, before) {
		t.Errorf("the repeats were %v when the recovery ended, and are %v now", before, after)
	}
}

// recoverStopped recovers before any server starts, so nothing repeats at all.
func recoverStopped(v *victim, wiped bool) {
	recovery := []string{"store", "recover", "--by", fmt.Sprint(recoveryGap)}
	if wiped {
		requireContains(v.t, v.Run(recovery...).Stderr, "nothing to recover", "run `firn store init`, create each key again")
		v.Must("store", "init")
		createKeys(v.t, v.losing, 1, victimsKeys)
	}
	v.Must(recovery...)
	v.restartAndAdd()
	v.awaitService()
	v.requireUnharmed()
}
