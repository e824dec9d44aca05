package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/internal/testing/testserver"
)

const oldDatabasePassword = "p${x}@#%/?"

// prepareWithAccount runs the statements in a database, and adds a user of its name with oldDatabasePassword.
func prepareWithAccount(t *testing.T, db *sql.DB, name string, statements ...string) {
	t.Helper()
	for _, statement := range append(statements,
		fmt.Sprintf("CREATE USER '%s'@'%%' IDENTIFIED BY '%s'", name, oldDatabasePassword),
		fmt.Sprintf("GRANT ALL ON %s.* TO '%[1]s'@'%%'", name)) {
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
}

// oldDeployment prepares MySQL as AprilYoLies/snowflake leaves it, with machines
// 0 and 1023 taken, and returns the lines of a snowflake.properties that reach it.
func oldDeployment(t *testing.T) (*sql.DB, string) {
	t.Helper()
	mysql := testserver.Shared(t, testserver.MySQL)
	database := mysql.Database(t)
	machines := make([]string, 1024)
	for i := range machines {
		machines[i] = fmt.Sprintf("(%d)", i)
	}
	prepareWithAccount(t, database.DB, database.Name,
		"CREATE TABLE SEGMENT_ID_TABLE (business varchar(40) PRIMARY KEY, `begin` bigint, `end` bigint)",
		"INSERT INTO SEGMENT_ID_TABLE VALUES ('order', 519349, 524349)",
		"CREATE TABLE MYSQL_MACHINE_ID_PROVIDER (ID bigint PRIMARY KEY, IP varchar(64) NULL UNIQUE)",
		"INSERT INTO MYSQL_MACHINE_ID_PROVIDER (ID) VALUES "+strings.Join(machines, ","),
		"UPDATE MYSQL_MACHINE_ID_PROVIDER SET IP = CONCAT('old-', ID) WHERE ID IN (0, 1023)")
	return database.DB, fmt.Sprintf("snowflake.database.url=jdbc:mysql://%s/%s?useSSL=false&serverTimezone=GMT%%2B8\n"+
		"snowflake.database.username=%[2]s\nsnowflake.database.password=%s\n", mysql.Addr, database.Name, oldDatabasePassword)
}

// oldZooKeeper starts ZooKeeper with as many old servers registered under a node, numbered from 0.
func oldZooKeeper(t *testing.T, registry string, servers int) string {
	t.Helper()
	addr := testserver.Start(t, testserver.ZooKeeper).Addr
	conn, _, err := zk.Connect([]string{addr}, time.Minute, zk.WithLogInfo(false))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var creates []any
	var path string
	for name := range strings.SplitSeq(registry[1:], "/") {
		path += "/" + name
		creates = append(creates, &zk.CreateRequest{Path: path, Acl: zk.WorldACL(zk.PermAll)})
	}
	for i := range servers {
		creates = append(creates, &zk.CreateRequest{Path: fmt.Sprintf("%s/10.0.0.%d-", path, i+1), Acl: zk.WorldACL(zk.PermAll), Flags: zk.FlagSequence})
	}
	if _, err := conn.Multi(creates...); err != nil {
		t.Fatal(err)
	}
	return addr
}

func bareID(t *testing.T, s *server, path string) int64 {
	t.Helper()
	r := s.Get(path)
	id, err := strconv.ParseInt(r.Body, 10, 64)
	if err != nil || r.Status != http.StatusOK || r.Header.Get("Content-Type") != "text/plain" {
		t.Fatalf("%s: %+v", path, r)
	}
	return id
}

func TestSnowflakeProperties(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"PROPERTY", "MYSQL", "ZOOKEEPER"} {
		t.Run(provider, func(t *testing.T) {
			zooKeeper := "unused"
			if provider == "ZOOKEEPER" {
				zooKeeper = oldZooKeeper(t, "/snowflake/machine-ids", 1)
			}
			for idType := range 2 {
				t.Run(fmt.Sprint("type", idType), func(t *testing.T) { replaceOldServer(t, provider, idType, zooKeeper) })
			}
		})
	}
}

func replaceOldServer(t *testing.T, provider string, idType int, zooKeeper string) {
	db, file := oldDeployment(t)
	file += fmt.Sprintf("# 机器配置\nserver.port=8080\nsnowflake.id.type: %d\nsnowflake.machine.id.provider=%s\n"+
		"snowflake.machine.id=12\nsnowflake.zookeeper.host=%s\n", idType, provider, zooKeeper)
	m := newMachine(t, fmt.Sprint("FIRN_NAMESPACE=type", idType)) // the two layouts share one ZooKeeper
	m = m.With("FIRN_CONFIG=" + m.WriteFile("snowflake.properties", "\ufeff"+strings.ReplaceAll(file, "\n", " \r\n")))
	s := m.Serve("--log-level", "debug")

	before := time.Now().Add(-2 * time.Second)
	id := bareID(t, s, "/snowflake/snow")
	ticks, tick := id>>22, time.Millisecond
	if idType == 0 {
		ticks, tick = id>>32, time.Second
	}
	if at := time.UnixMilli(1560000000000).Add(time.Duration(ticks) * tick); at.Before(before) || time.Until(at) > 2*time.Second {
		t.Errorf("ID %d has the time %v", id, at)
	}
	checkMachineNumber(t, db, provider, id&1023)
	if id := bareID(t, s, "/snowflake/seg/order"); id != 524350 {
		t.Errorf("got %d, want the ID after the old server's range", id)
	}
	m.Must("keys", "create", "invoice", "--start", "7")
	if id := bareID(t, s, "/snowflake/seg/invoice"); id != 7 {
		t.Errorf("got %d from a new key", id)
	}
	requireContains(t, m.Must("inspect", "--json", fmt.Sprint(id)), fmt.Sprintf(`"machine":%d}`, id&1023))
	if workers := listedWorkers(t, m); len(workers) != 1 || workers[0].Worker != id&1023 {
		t.Errorf("got %+v", workers)
	}
	if strings.Contains(s.Log(), oldDatabasePassword[:4]) {
		t.Error("the password is in the log")
	}
}

func checkMachineNumber(t *testing.T, db *sql.DB, provider string, machine int64) {
	t.Helper()
	var holder sql.NullString
	if err := db.QueryRow("SELECT IP FROM MYSQL_MACHINE_ID_PROVIDER WHERE ID = ?", machine).Scan(&holder); err != nil {
		t.Fatal(err)
	}
	right := map[string]bool{
		"PROPERTY":  machine == 12,
		"MYSQL":     holder.String == fmt.Sprint("firn:", machine),
		"ZOOKEEPER": machine > 1000,
	}
	if !right[provider] {
		t.Errorf("got machine number %d, whose row says %q", machine, holder.String)
	}
}

func TestAnOldServersMachineNumberIsNeverTaken(t *testing.T) {
	t.Parallel()
	_, file := oldDeployment(t)
	m := newMachine(t)
	path := m.WriteFile("snowflake.properties", file+"snowflake.id.type=1\nsnowflake.machine.id.provider=MYSQL\n")
	for _, choice := range []string{"--worker=1023", "--workers=0-0"} {
		if r := m.Run("next", "--config", path, choice); r.Code != 1 || r.Stdout != "" {
			t.Errorf("%s: %v", choice, r)
		}
	}
}

func TestSnowflakePropertiesWithoutADatabase(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	path := m.WriteFile("snowflake.properties", "snowflake.id.type=1\nsnowflake.machine.id.provider=PROPERTY\nsnowflake.machine.id=12\n")
	s := m.Serve("--config", path)
	if id := bareID(t, s, "/snowflake/snow"); id&1023 != 12 {
		t.Errorf("got machine number %d", id&1023)
	}
	if r := s.Get("/snowflake/seg/order"); r.Status != http.StatusNotFound || !strings.Contains(r.Body, "switched off") {
		t.Errorf("got %+v", r)
	}
	if r := m.Run("keys", "create", "order", "--config", path); r.Code != 2 || !strings.Contains(r.Stderr, "snowflake.database.url") {
		t.Error(r)
	}
}
