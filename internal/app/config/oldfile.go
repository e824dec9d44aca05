package config

import (
	"fmt"
	"strings"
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
)

var (
	oldKeys    = []string{oldIDType, oldProvider, oldMachineID, oldZooKeeper, oldDatabase, oldUsername, oldPassword, oldServiceType}
	oldLayouts = map[string]string{"0": "seconds", "1": "millis"}
)

// An oldFile is a snowflake.properties.
type oldFile struct {
	path   string
	values map[string]value
}

// need returns a key that must be set. Guessing in its place could repeat IDs.
func (f oldFile) need(key, purpose string) (value, error) {
	v := f.values[key]
	if v.text == "" {
		return v, fmt.Errorf("%s does not set %s: add it, to say %s", f.path, key, purpose)
	}
	return v, nil
}

// choose returns a key that must be set to one of the choices.
func (f oldFile) choose(key, purpose string, choices ...string) (value, error) {
	v, err := f.need(key, fmt.Sprintf("%s (%s)", purpose, strings.Join(choices, ", ")))
	if err != nil {
		return v, err
	}
	if v.text, err = parseChoice(v.text, choices...); err != nil {
		return v, v.withOrigin(err)
	}
	return v, nil
}

// database returns the store URL for the file's JDBC URL and account.
func (f oldFile) database(purpose string) (value, error) {
	v, err := f.need(oldDatabase, purpose)
	if err != nil {
		return v, err
	}
	if v.text, err = storeURLFromJDBC(v.text, f.values[oldUsername].text, f.values[oldPassword].text); err != nil {
		return v, v.withOrigin(err)
	}
	return v, nil
}

// zooKeeper returns the store URL for the file's ZooKeeper hosts.
func (f oldFile) zooKeeper() (value, error) {
	v, err := f.need(oldZooKeeper, "where provider ZOOKEEPER keeps machine numbers")
	if err != nil {
		return v, err
	}
	hosts := splitList(v.text)
	for _, host := range hosts {
		if _, err := parseAdvertised(host); err != nil {
			return v, v.withOrigin(err)
		}
	}
	v.text = "zk://" + strings.Join(hosts, ",") + "/firn"
	return v, nil
}

// imply offers a setting that follows from a key of the old file. Firn's own
// settings, in the same file too, rank higher.
func (l *loader) imply(name, text string, from value) {
	l.offer(name, value{text, from.origin, fromOldFile})
}

// offerOldFile translates a snowflake.properties into Firn's settings. The store
// follows from the file alone, so every command that reads the file shares it.
func (l *loader) offerOldFile(f oldFile) error {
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
	if own := l.values["only"]; only != "" && own.text != "" && !strings.EqualFold(own.text, string(only)) {
		return own.withOrigin(fmt.Errorf("%s sets up only %s IDs: change %s there", f.path, only, oldServiceType))
	}
	if l.serves() && !l.values["http"].given() {
		l.warn("unlike the old server, Firn listens on loopback only: add --http :6707 for callers on other machines")
	}
	return nil
}

// oldKinds returns the only kind that the file's server issues, or "" for both.
func (l *loader) oldKinds(f oldFile) (Kind, error) {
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

func (l *loader) offerOldSegments(f oldFile) error {
	l.imply("segment-table", oldSegmentTable, value{origin: f.path})
	if l.values["segment-store"].given() && f.values[oldDatabase].text == "" {
		return nil
	}
	database, err := f.database("which database holds " + oldSegmentTable)
	if err != nil {
		return err
	}
	l.imply("segment-store", database.text, database)
	// With provider PROPERTY this stays the store, so that a second server with
	// the same machine number is refused. The other providers replace it.
	l.imply("store", database.text, database)
	return nil
}

func (l *loader) offerOldWorkers(f oldFile) error {
	provider, err := f.choose(oldProvider, "where machine numbers come from", "PROPERTY", "MYSQL", "ZOOKEEPER")
	if err != nil {
		return err
	}
	var registry value
	switch provider.text {
	case "PROPERTY":
		return l.offerOldMachineID(f)
	case "MYSQL":
		registry, err = f.database("where provider MYSQL keeps machine numbers")
	default:
		registry, err = f.zooKeeper()
	}
	if err != nil {
		return err
	}
	l.imply("store", registry.text, registry)
	l.imply("old-machines", registry.text, registry)
	return nil
}

func (l *loader) offerOldMachineID(f oldFile) error {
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
