package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
)

const createLeafTable = "CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id bigint NOT NULL, step int NOT NULL, " +
	"description varchar(256), update_time timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP)"

func TestLeafTableInPlace(t *testing.T) {
	t.Parallel()
	database := testserver.Shared(t, testserver.MySQL).Database(t)
	execute := func(statement string) {
		if _, err := database.DB.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	execute(createLeafTable)
	m := newMachine(t, "FIRN_STORE="+database.URL, "FIRN_SEGMENT_TABLE=leaf_alloc")
	s := m.Serve("--layout", "leaf", "--workers", "512-1023")
	execute("INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('order', 4001, 2000)")
	m.Must("keys", "create", "user")
	m.Must("keys", "advance", "user", "--to", "900")
	got := []int64{bareID(t, s, "/api/segment/get/order"), int64(parseIDs(t, m.Must("next", "--key", "user"))[0])}
	if !slices.Equal(got, []int64{4001, 900}) {
		t.Errorf("got %v", got)
	}
	requireContains(t, m.Must("keys", "list", "--json"), `{"key":"user","mark":"901"`)
	if worker := bareID(t, s, "/api/snowflake/get/any") >> 12 & 1023; worker < 512 {
		t.Errorf("got worker %d", worker)
	}
}

// leafDeployment prepares MySQL as Leaf leaves it, and returns the lines of a leaf.properties that reach it.
func leafDeployment(t *testing.T) (*sql.DB, string) {
	t.Helper()
	mysql := testserver.Shared(t, testserver.MySQL)
	database := mysql.Database(t)
	prepareWithAccount(t, database.DB, database.Name, createLeafTable,
		"INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('order', 4001, 2000), ('order.item', 1, 2000)")
	return database.DB, fmt.Sprintf("leaf.segment.enable=true\nleaf.jdbc.url=jdbc:mysql://%s/%s?useUnicode=true&characterEncoding=utf8\n"+
		"leaf.jdbc.username=%[2]s\nleaf.jdbc.password=%s\n", mysql.Addr, database.Name, oldDatabasePassword)
}

func TestLeafPropertiesForSegments(t *testing.T) {
	t.Parallel()
	db, file := leafDeployment(t)
	m := newMachine(t)
	m = m.With("FIRN_CONFIG=" + m.WriteFile("leaf.properties", "leaf.name=shop\nleaf.snowflake.enable=false\n"+file))
	s := m.Serve("--log-level", "debug")

	got := []int64{bareID(t, s, "/api/segment/get/order"), bareID(t, s, "/api/segment/get/order.do"), bareID(t, s, "/api/segment/get/order.item/")}
	if !slices.Equal(got, []int64{4001, 4002, 1}) {
		t.Errorf("got %v", got)
	}
	// Leaf has served this caller from the row order, so the row order.item would repeat its IDs.
	if r := s.Get("/api/segment/get/order.item"); r.Status != http.StatusBadRequest || !strings.Contains(r.Body, "slash at the end") {
		t.Errorf("got %+v", r)
	}
	if r := s.Get("/api/snowflake/get/any"); r.Status != http.StatusNotFound || !strings.Contains(r.Body, "switched off") {
		t.Errorf("got %+v", r)
	}
	if r := m.Run("next"); r.Code != 2 || !strings.Contains(r.Stderr, "leaf.snowflake.enable") {
		t.Error(r)
	}
	requireContains(t, m.Must("keys", "list"), "order.item")
	requireContains(t, s.Get("/db").Body, `id="keys"`)

	var tables int
	if err := db.QueryRow("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()").Scan(&tables); err != nil || tables != 1 {
		t.Errorf("Leaf's database has %d tables, %v", tables, err)
	}
	denied := m.Run("keys", "list", "--config", m.WriteFile("wrong.properties", file+"leaf.jdbc.password="+oldDatabasePassword+"x"))
	if denied.Code == 0 || strings.Contains(s.Log()+s.Banner()+denied.Stderr, oldDatabasePassword[:4]) {
		t.Errorf("want a refusal, and the password nowhere: %v", denied)
	}
}

func TestLeafPropertiesKeepClearOfLeafsWorkers(t *testing.T) {
	t.Parallel()
	const leafServers = 600 // as under Kubernetes, where each new address registers
	_, file := leafDeployment(t)
	file += "leaf.snowflake.enable=true\nleaf.snowflake.port=8686\n" +
		"leaf.snowflake.zk.address=" + oldZooKeeper(t, "/ids/snowflake/shop/forever", leafServers) + "/ids\n"
	m := newMachine(t)
	right, mistyped := m.WriteFile("leaf.properties", file+"leaf.name=shop"), m.WriteFile("mistyped.properties", file+"leaf.name=shpo")

	const warning = "no Leaf server has registered"
	var workers []int64
	for _, path := range []string{right, mistyped} {
		s := m.Serve("--config", path)
		before := time.Now().Add(-2 * time.Second)
		id := bareID(t, s, "/api/snowflake/get/any")
		at, worker := time.UnixMilli(id>>22+1288834974657), id>>12&1023
		if at.Before(before) || time.Until(at) > 2*time.Second || worker < 1000 || slices.Contains(workers, worker) {
			t.Errorf("%s: ID %d has the time %v and worker %d, after workers %v", path, id, at, worker, workers)
		}
		workers = append(workers, worker)
		requireContains(t, s.Get(fmt.Sprint("/decodeSnowflakeId?snowflakeId=", id)).Body,
			fmt.Sprintf(`"workerId":"%d"`, worker), fmt.Sprintf(`"timestamp":"%d(`, at.UnixMilli()))
		if id := bareID(t, s, "/api/segment/get/order"); id < 4001 {
			t.Errorf("got %d, which Leaf has issued", id)
		}
		if path == mistyped {
			eventually(t, "the name is doubted", func() bool { return strings.Contains(s.Log(), warning) })
		} else if strings.Contains(s.Log(), warning) {
			t.Error("the right name is doubted")
		}
		for _, command := range [][]string{{"next", "--worker=599"}, {"next", "--workers=512-620"}, {"sql", "mysql", "--workers=0-599"}} {
			if r := m.Run(append(command, "--config", path)...); r.Code != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, "no free worker") {
				t.Errorf("%s, %v: %v", path, command, r)
			}
		}
	}
}
