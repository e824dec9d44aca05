package config

import (
	"strings"
	"testing"
)

const (
	leafMySQL = "mysql://leaf:hunter2@db:3306/leaf"
	leafZK    = "zk://zk1:2181,zk2/firn"

	leafFileText = `leaf.name=shop
leaf.segment.enable=true
leaf.jdbc.url=jdbc:mysql://db:3306/leaf?useUnicode=true&characterEncoding=utf8
leaf.jdbc.username=leaf
leaf.jdbc.password=hunter2
leaf.snowflake.enable=true
leaf.snowflake.zk.address=zk1:2181,zk2
leaf.snowflake.port=8686
`
)

var (
	leafBoth       = idSpace{leafZK, leafZK, leafMySQL, LeafTable, "leaf", "", ""}
	leafSegments   = idSpace{leafMySQL, "", leafMySQL, LeafTable, "leaf", "", "segment"}
	leafSnowflakes = idSpace{leafZK, leafZK, "", "", "leaf", "", "snowflake"}
)

func TestWhatALeafFileImplies(t *testing.T) {
	const registry, chrooted = "/snowflake/shop/forever", "zk://zk1/ids/a/firn"
	starter := strings.NewReplacer("leaf.jdbc.", "leaf.segment.", "zk.address", "address").Replace(leafFileText)
	for name, test := range map[string]struct {
		given
		want idSpace
		path string
	}{
		"both":            {given{file: leafFileText}, leafBoth, registry},
		"the starter's":   {given{file: starter}, leafBoth, registry},
		"segments":        {given{file: leafFileText + "leaf.snowflake.enable=FALSE"}, leafSegments, ""},
		"snowflakes":      {given{file: leafFileText + "leaf.segment.enable=false"}, leafSnowflakes, registry},
		"no switches":     {given{file: without(without(leafFileText, leafSegmentOn), leafSnowflakeOn)}, leafBoth, registry},
		"only a database": {given{file: without(without(leafFileText, leafZooKeeper), leafSnowflakeOn)}, leafSegments, ""},
		"no name":         {given{file: without(leafFileText, leafName)}, leafBoth, "/snowflake/null/forever"},
		"a chroot": {
			given{file: leafFileText + "leaf.snowflake.zk.address=zk1/ids/a"},
			idSpace{chrooted, chrooted, leafMySQL, LeafTable, "leaf", "", ""}, "/ids/a" + registry,
		},
		"another store leaves Leaf's data in use": {
			given{file: leafFileText, args: words("--store", "etcd://e")}, idSpace{"etcd://e", leafZK, leafMySQL, LeafTable, "leaf", "", ""}, registry,
		},
		"a database that only Firn's URL can name": {
			given{file: leafFileText + "leaf.jdbc.url=jdbc:postgresql://db/leaf\nsegment-store=postgres://db/leaf"},
			idSpace{leafZK, leafZK, "postgres://db/leaf", LeafTable, "leaf", "", ""}, registry,
		},
	} {
		if c := test.must(t); idSpaceOf(c) != test.want || c.OldMachinesPath != test.path || !c.FromLeafFile {
			t.Errorf("%s:\n got %+v at %q\nwant %+v at %q", name, idSpaceOf(c), c.OldMachinesPath, test.want, test.path)
		}
	}
}

func TestLeafFilesAsPeopleSaveThem(t *testing.T) {
	forms := savedForms(leafFileText)
	forms["in application.properties"] = "server.port=8080\nspring.freemarker.cache=false\nsnowflake.datacenter=1\n" + leafFileText
	forms["written by Java"] = strings.NewReplacer(":", `\:`, "=utf8", `\=utf8`).Replace(leafFileText)
	for name, file := range forms {
		c, err := given{file: file}.load(t)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if idSpaceOf(c) != leafBoth || c.OldMachinesPath != "/snowflake/shop/forever" {
			t.Errorf("%s: got %+v at %q", name, idSpaceOf(c), c.OldMachinesPath)
		}
	}
}

func TestLeafFilesAreNeverGuessedAt(t *testing.T) {
	given{file: without(leafFileText, leafDatabase)}.refused(t, "does not set "+leafDatabase)
	given{file: without(leafFileText, leafZooKeeper)}.refused(t, "does not set "+leafZooKeeper)
	for more, parts := range map[string][]string{
		"leaf.segment.enable=false\nleaf.snowflake.enable=false": {"no kind of ID", leafSegmentOn},
		"leaf.segment.enable=yes":                                {leafSegmentOn, "true, false"},
		"leaf.segment.enabled=false":                             {"did you mean " + leafSegmentOn},
		"leaf.jdbc.password＝hunter2":                             {"plain = after " + leafPassword},
		"leaf.jdbc.url=jdbc:mysql://a,b/leaf?password=hunter2":   {"one host", "segment-store"},
		"leaf.jdbc.url=jdbc:oracle:thin:leaf/hunter2@db":         {leafDatabase, "segment-store"},
		"leaf.segment.url=jdbc:mysql://b/leaf?password=hunter2":  {"leaf.segment.url", leafDatabase, "differ"},
		"leaf.snowflake.zk.address=${address}":                   {leafZooKeeper, "host:port"},
		"leaf.snowflake.zk.address=zk://leaf:hunter2@zk1":        {leafZooKeeper, "host:port"},
		"leaf.name=a/../b":                                       {leafName, "not a path"},
		"snowflake.id.type=1":                                    {"both snowflake.* and leaf.*"},
		"leaf.snowflake.enable=false\nonly=snowflake":            {"only segment", leafSnowflakeOn},
		"leaf.segment.enable=false\nonly=segment":                {"only snowflake", leafSegmentOn},
		"segment-table=SEGMENT_ID_TABLE":                         {"segment-table", "start over"},
		"old-machines=mysql://leaf:hunter2@db/leaf":              {leafName, "zk://"},
		"layout=millis":                                          {"layout", "can repeat"},
		"layout=js":                                              {"layout", "can repeat"},
		"layout=time:40,worker:11,sequence:12,epoch=2020-01-01":  {"layout", "can repeat"},
		"layout=time:40,worker:10,sequence:13,epoch=2020-01-01":  {"layout", "can repeat"},
		"layout=time:42,worker:10,sequence:11,epoch=2020-01-01":  {"layout", "can repeat"},
	} {
		given{file: leafFileText + more}.refused(t, parts...)
	}
}

func TestLeafFileWarnings(t *testing.T) {
	c := given{file: leafFileText + "leaf.jdbc.driver=x\nleaf.db.secret＝hunter2\nlayout=time:41,worker:10,sequence:12,epoch=2020-01-01"}.must(t)
	warnings := strings.Join(c.Warnings, "\n")
	for _, want := range words("--http :8080", "leaf.jdbc.driver", "leaf.db.secret", "sort by time") {
		if !strings.Contains(warnings, want) {
			t.Errorf("want %q in:\n%s", want, warnings)
		}
	}
	if strings.Contains(warnings, "hunter2") || c.HTTP != "127.0.0.1:8080" {
		t.Errorf("got listener %s and warnings:\n%s", c.HTTP, warnings)
	}
	if c = (given{file: leafFileText, args: words("--http", ":8080", "--layout", "twitter")}).must(t); len(c.Warnings) != 0 {
		t.Errorf("got %q", c.Warnings)
	}
}
