package config

import (
	"errors"
	"fmt"
)

// The keys of AprilYoLies/snowflake's snowflake.properties.
const (
	oldPrefix      = "snowflake."
	oldIDType      = "snowflake.id.type"
	oldProvider    = "snowflake.machine.id.provider"
	oldMachineID   = "snowflake.machine.id"
	oldZooKeeper   = "snowflake.zookeeper.host"
	oldDatabase    = "snowflake.database.url"
	oldUsername    = "snowflake.database.username"
	oldPassword    = "snowflake.database.password"
	oldServiceType = "snowflake.service.type"

	oldSegmentTable = "SEGMENT_ID_TABLE"
	oldMaxMachineID = 1023
	oldPort         = "6707"
)

var (
	oldKeys    = []string{oldIDType, oldProvider, oldMachineID, oldZooKeeper, oldDatabase, oldUsername, oldPassword, oldServiceType}
	oldLayouts = map[string]string{"0": "seconds", "1": "millis"}
	oldAccount = jdbcKeys{oldDatabase, oldUsername, oldPassword}
)

// offerOldFile translates a snowflake.properties into Firn's settings. The store
// follows from the file alone, so every command that reads the file shares it.
func (l *loader) offerOldFile(f foreignFile) error {
	only, err := l.oldKinds(f)
	if err != nil {
		return err
	}
	if only != Snowflake {
		if err := l.offerOldSegments(f); err != nil {
			return err
		}
	}
	if f.values[oldIDType].text != "" || only != Segment && l.values["layout"].text == "" {
		idType, err := f.choose(oldIDType, "which layout your IDs have", "0", "1")
		if err != nil {
			return err
		}
		l.imply("layout", oldLayouts[idType.text], idType)
	}
	if only != Segment {
		if err := l.offerOldWorkers(f); err != nil {
			return err
		}
	}
	l.warnOfLoopback(oldPort)
	return l.keepKindsOff(f, only, oldServiceType)
}

// oldKinds returns the only kind that the file's server issues, or "" for both.
func (l *loader) oldKinds(f foreignFile) (Kind, error) {
	if f.values[oldServiceType].text != "" {
		only, err := f.choose(oldServiceType, "which IDs to issue", string(Snowflake), string(Segment))
		l.imply("only", only.text, only)
		return Kind(only.text), err
	}
	if f.values[oldDatabase].text == "" && !l.values["segment-store"].given() {
		// Counters kept anywhere but in the old table would start over.
		l.imply("only", string(Snowflake), value{origin: fmt.Sprintf("%s without %s", f.path, oldDatabase)})
		if l.serves() {
			l.warn("segment IDs are off, because %s does not set %s", f.path, oldDatabase)
		}
		return Snowflake, nil
	}
	return "", nil
}

func (l *loader) offerOldSegments(f foreignFile) error {
	l.imply("segment-table", oldSegmentTable, value{origin: f.path})
	if l.values["segment-store"].given() && f.values[oldDatabase].text == "" {
		return nil
	}
	database, err := f.database(oldAccount, "which database holds "+oldSegmentTable)
	if err != nil {
		return err
	}
	l.imply("segment-store", database.text, database)
	// With provider PROPERTY this stays the store, so that a second server with
	// the same machine number is refused. The other providers replace it.
	l.imply("store", database.text, database)
	return nil
}

func (l *loader) offerOldWorkers(f foreignFile) error {
	provider, err := f.choose(oldProvider, "where machine numbers come from", "PROPERTY", "MYSQL", "ZOOKEEPER")
	if err != nil {
		return err
	}
	var registry value
	switch provider.text {
	case "PROPERTY":
		return l.offerOldMachineID(f)
	case "MYSQL":
		registry, err = f.database(oldAccount, "where provider MYSQL keeps machine numbers")
	default:
		registry, err = f.oldZooKeeper()
	}
	if err != nil {
		return err
	}
	l.imply("store", registry.text, registry)
	l.imply("old-machines", registry.text, registry)
	return nil
}

func (f foreignFile) oldZooKeeper() (value, error) {
	store, chroot, err := f.zooKeeper(oldZooKeeper, "where provider ZOOKEEPER keeps machine numbers")
	if err == nil && chroot != "" {
		err = store.withOrigin(errors.New("want hosts without a path"))
	}
	return store, err
}

func (l *loader) offerOldMachineID(f foreignFile) error {
	if !l.values["worker"].given() {
		machine, err := f.need(oldMachineID, "which machine number provider PROPERTY gives this server")
		if err != nil {
			return err
		}
		if _, err := parseWhole(machine.text, 0, oldMaxMachineID); err != nil {
			return machine.withOrigin(err)
		}
		l.imply("worker", machine.text, machine)
	}
	l.ownMachine = true
	if l.values["worker"].given() && !l.values["store"].given() {
		l.warn("with provider PROPERTY and no database, nothing stops another host from using machine number %s: "+
			"keep it to this host, or add a shared --store", l.values["worker"].text)
	}
	return nil
}
