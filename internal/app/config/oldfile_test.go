package config

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const (
	oldMySQL = "mysql://root:p$%7Bx%7D%40%23%25@db:3306/snowflake?useSSL=false"
	oldZK    = "zk://zk1,zk2:2182/firn"
)

func oldFileText(provider string) string {
	return `snowflake.id.type=1
snowflake.machine.id.provider=` + provider + `
snowflake.machine.id=12
snowflake.zookeeper.host=zk1, zk2:2182
snowflake.database.url=jdbc:mysql://db:3306/snowflake?useSSL=false&useCursorFetch=true
snowflake.database.username=root
snowflake.database.password=p${x}@#%
`
}

func without(file, key string) string {
	return regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(key)+`=.*\n`).ReplaceAllString(file, "")
}

// idSpace sums up the settings that decide which IDs are issued.
type idSpace struct{ store, machines, segments, table, layout, worker, only string }

func idSpaceOf(c *Config) idSpace {
	space := idSpace{store: c.Store, machines: c.OldMachines, segments: c.SegmentStore, table: c.SegmentTable, only: string(c.Only)}
	if c.Layout != nil {
		space.layout = c.Layout.String()
	}
	if c.Worker != nil {
		space.worker = fmt.Sprint(*c.Worker)
	}
	return space
}

func TestWhatAnOldFileImplies(t *testing.T) {
	const table = "SEGMENT_ID_TABLE"
	property := oldFileText("PROPERTY")
	for name, test := range map[string]struct {
		given
		want idSpace
	}{
		"MYSQL":     {given{file: oldFileText("MYSQL")}, idSpace{oldMySQL, oldMySQL, oldMySQL, table, "millis", "", ""}},
		"ZOOKEEPER": {given{file: oldFileText("zookeeper")}, idSpace{oldZK, oldZK, oldMySQL, table, "millis", "", ""}},
		"PROPERTY":  {given{file: property}, idSpace{oldMySQL, "", oldMySQL, table, "millis", "12", ""}},
		"PROPERTY, snowflake only": {
			given{file: property + "snowflake.service.type=snowflake\nsnowflake.id.type=0", args: words("--http", ":6707")},
			idSpace{"", "", "", "", "seconds", "12", "snowflake"},
		},
		"PROPERTY, no database": {given{file: without(property, oldDatabase)}, idSpace{"", "", "", "", "millis", "12", "snowflake"}},
		"PROPERTY, empty variable": {
			given{file: property, env: words("WORKER_ID=")}, idSpace{oldMySQL, "", oldMySQL, table, "millis", "12", ""},
		},
		"--only keeps the store": {
			given{file: property, args: words("--only", "snowflake")}, idSpace{oldMySQL, "", oldMySQL, table, "millis", "12", "snowflake"},
		},
		"segment only": {
			given{file: without(without(property, oldIDType), oldProvider) + "snowflake.service.type=SEGMENT"},
			idSpace{oldMySQL, "", oldMySQL, table, "", "", "segment"},
		},
		"another store leaves the old data in use": {
			given{file: oldFileText("ZOOKEEPER") + "store=etcd://e"}, idSpace{"etcd://e", oldZK, oldMySQL, table, "millis", "", ""},
		},
	} {
		if got := idSpaceOf(test.must(t)); got != test.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, test.want)
		}
	}
}

func TestOldFilesAsPeopleSaveThem(t *testing.T) {
	for _, provider := range words("PROPERTY", "MYSQL", "ZOOKEEPER") {
		clean := oldFileText(provider)
		want := idSpaceOf(given{file: clean}.must(t))
		forms := savedForms(clean)
		forms["other programs' keys"] = "server.port=8080\nlog.level=TRACE\nspring.datasource.url=${DB}\nlog.dir=D:\\logs\n" + clean
		forms["a title"] = "Snowflake settings\n" + clean
		forms["written by Java"] = strings.NewReplacer(":", `\:`, "=false", `\=false`, "#", `\#`).Replace(clean)
		for name, file := range forms {
			c, err := given{file: file}.load(t)
			if err != nil {
				t.Errorf("%s, %s: %v", provider, name, err)
			} else if got := idSpaceOf(c); got != want {
				t.Errorf("%s, %s:\n got %+v\nwant %+v", provider, name, got, want)
			}
		}
	}
}

func TestOldFilesAreNeverGuessedAt(t *testing.T) {
	for provider, needed := range map[string][]string{
		"PROPERTY":  {oldIDType, oldProvider, oldMachineID},
		"MYSQL":     {oldDatabase},
		"ZOOKEEPER": {oldZooKeeper},
	} {
		for _, key := range needed {
			given{file: without(oldFileText(provider), key)}.refused(t, "does not set "+key)
		}
	}
	file := oldFileText("PROPERTY")
	given{file: without(file, oldDatabase) + "snowflake.service.type=segment"}.refused(t, "does not set "+oldDatabase)
	given{file: file + "snowflake.id.type=2"}.refused(t, oldIDType, "0, 1")
	given{file: file + "snowflake.machine.id=1024"}.refused(t, oldMachineID, "0 to 1023")
	given{file: file + "snowflake.machine.id.provider=REDIS"}.refused(t, "PROPERTY, MYSQL, ZOOKEEPER")
	given{file: file + "snowflake.servce.type=segment"}.refused(t, "did you mean "+oldServiceType)
	given{file: file + "firn.stor=x"}.refused(t, "did you mean store")
	given{file: file + "snowflake.service.type=segment", args: words("--only", "snowflake")}.refused(t, "--only", "only segment")
	given{file: file + "snowflake.database.url=jdbc:oracle:thin:scott/hunter2@db"}.refused(t, oldDatabase, "jdbc:mysql://")
	given{file: file + "snowflake.database.url=jdbc:mysql://a,b/ids?password=hunter2"}.refused(t, "one host")
	given{file: oldFileText("ZOOKEEPER") + "snowflake.zookeeper.host=zk1/chroot"}.refused(t, oldZooKeeper)
}

func TestOldFileWarnings(t *testing.T) {
	c := given{file: without(oldFileText("PROPERTY"), oldDatabase) + "snowflake.database.driver=x\nhtpp=:1"}.must(t)
	warnings := strings.Join(c.Warnings, "\n")
	for _, want := range words("segment IDs are off", "machine number 12", "loopback only", "snowflake.database.driver", "htpp") {
		if !strings.Contains(warnings, want) {
			t.Errorf("want %q in:\n%s", want, warnings)
		}
	}
}
