package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firn/firn/snowflake"
)

// The keys of Meituan Leaf's leaf.properties.
const (
	leafPrefix      = "leaf."
	leafName        = "leaf.name"
	leafSegmentOn   = "leaf.segment.enable"
	leafDatabase    = "leaf.jdbc.url"
	leafUsername    = "leaf.jdbc.username"
	leafPassword    = "leaf.jdbc.password"
	leafSnowflakeOn = "leaf.snowflake.enable"
	leafZooKeeper   = "leaf.snowflake.zk.address"
	leafWorkerPort  = "leaf.snowflake.port" // only part of a Leaf server's name in ZooKeeper

	leafHTTPPort = "8080"

	// namelessLeaf is what Leaf writes in its path where leaf.name is not set.
	namelessLeaf = "null"
)

// LeafTable is the table of Leaf's segment keys.
const LeafTable = "leaf_alloc"

var (
	// leafStarterKeys maps the keys of Leaf's Spring Boot starter to the server's.
	leafStarterKeys = map[string]string{
		"leaf.segment.url":       leafDatabase,
		"leaf.segment.username":  leafUsername,
		"leaf.segment.password":  leafPassword,
		"leaf.snowflake.address": leafZooKeeper,
	}
	leafKeys = append(slices.Sorted(maps.Keys(leafStarterKeys)),
		leafName, leafSegmentOn, leafDatabase, leafUsername, leafPassword, leafSnowflakeOn, leafZooKeeper, leafWorkerPort)
)

// LeafLayout returns the layout of Leaf's snowflake IDs.
func LeafLayout() snowflake.Layout {
	layout, _ := snowflake.ParseLayout("leaf") // a preset
	return layout
}

// offerLeafFile translates a leaf.properties into Firn's settings.
func (l *loader) offerLeafFile(f foreignFile) error {
	if err := f.adoptStarterKeys(); err != nil {
		return err
	}
	segments, err := f.leafEnables(leafSegmentOn, leafDatabase)
	if err != nil {
		return err
	}
	snowflakes, err := f.leafEnables(leafSnowflakeOn, leafZooKeeper)
	if err != nil {
		return err
	}
	if segments {
		err = l.offerLeafSegments(f)
	}
	if snowflakes && err == nil {
		err = l.offerLeafWorkers(f)
	}
	if err != nil {
		return err
	}

	l.leafFile = f.path
	l.imply("layout", LeafLayout().String(), value{origin: f.path})
	l.warnOfLoopback(leafHTTPPort)
	l.imply("http", "127.0.0.1:"+leafHTTPPort, value{origin: f.path})
	switch {
	case !segments && !snowflakes:
		return fmt.Errorf("%s switches on no kind of ID: set %s or %s to true", f.path, leafSegmentOn, leafSnowflakeOn)
	case !segments:
		return l.offerLeafKind(f, Snowflake, leafSegmentOn)
	case !snowflakes:
		return l.offerLeafKind(f, Segment, leafSnowflakeOn)
	}
	return nil
}

func (f foreignFile) adoptStarterKeys() error {
	for starter, server := range leafStarterKeys {
		v, other := f.values[starter], f.values[server]
		if v.text == "" {
			continue
		}
		if other.text != "" && other.text != v.text {
			return fmt.Errorf("%s and %s differ: remove the one that Leaf does not use", v.origin, other.origin)
		}
		f.values[server] = v
	}
	return nil
}

// leafEnables reports whether a kind of ID is on. Leaf's server takes a missing
// switch as on, and then starts only if it has the address.
func (f foreignFile) leafEnables(switchKey, addressKey string) (bool, error) {
	if f.values[switchKey].text == "" {
		return f.values[addressKey].text != "", nil
	}
	v, err := f.choose(switchKey, "whether these IDs are issued", "true", "false")
	return v.text == "true", err
}

func (l *loader) offerLeafKind(f foreignFile, only Kind, otherSwitch string) error {
	l.imply("only", string(only), value{origin: fmt.Sprintf("%s without %s=true", f.path, otherSwitch)})
	return l.keepKindsOff(f, only, otherSwitch)
}

func (l *loader) offerLeafSegments(f foreignFile) error {
	l.imply("segment-table", LeafTable, value{origin: f.path})
	database, err := f.database(jdbcKeys{leafDatabase, leafUsername, leafPassword}, "which database holds "+LeafTable)
	switch {
	case err == nil:
		l.imply("segment-store", database.text, database)
		l.imply("store", database.text, database)
	case takes(l.flags, "segment-store") && !l.values["segment-store"].given():
		return fmt.Errorf("%w; or give that database's URL as segment-store", err)
	}
	return nil
}

// offerLeafWorkers keeps the leases in ZooKeeper even where there is a database.
// Servers with and without segment IDs then still share them.
func (l *loader) offerLeafWorkers(f foreignFile) error {
	store, chroot, err := f.zooKeeper(leafZooKeeper, "where Leaf keeps its worker numbers")
	if err != nil {
		return err
	}
	l.imply("store", store.text, store)
	l.imply("old-machines", store.text, store)
	name := f.values[leafName]
	l.imply("old-machines-path", chroot+"/snowflake/"+cmp.Or(name.text, namelessLeaf)+"/forever", value{origin: cmp.Or(name.origin, f.path)})
	return nil
}

// checkBesideLeaf refuses those of Firn's own settings that would undo what a leaf.properties keeps safe.
func (l *loader) checkBesideLeaf(c *Config) error {
	if c.FromLeafFile = l.leafFile != ""; !c.FromLeafFile {
		return nil
	}
	if c.Issues(Segment) && c.SegmentTable != "" && !strings.EqualFold(c.SegmentTable, LeafTable) {
		return c.Blame(fmt.Errorf("the keys of %s are in %s, and would start over in another table: remove this setting", l.leafFile, LeafTable), "segment-table")
	}
	if c.OldMachines == "" || !c.Issues(Snowflake) || c.Layout == nil {
		return nil
	}
	// With the worker in the same bits, distinct workers make distinct IDs whatever the epoch.
	leaf := LeafLayout()
	workerBits := uint64((leaf.Workers() - 1) * leaf.PerTick())
	if c.Layout.Workers() != leaf.Workers() || c.Layout.Decode(workerBits).Worker != leaf.Workers()-1 {
		return c.Blame(fmt.Errorf("this layout can repeat the IDs of the Leaf servers of %s: remove it, or, if yours have another epoch, "+
			"write time:41,worker:10,sequence:12,epoch=THEIRS", l.leafFile), "layout")
	}
	if !c.Layout.Epoch().Equal(leaf.Epoch()) || c.Layout.Tick() != leaf.Tick() {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s counts time unlike stock Leaf: unless your Leaf does too, old and new IDs will not sort by time", l.values["layout"].origin))
	}
	return nil
}
