package backfill

import (
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

func TestAKeyOfAnyOtherTypeStaysData(t *testing.T) {
	for _, base := range []string{"varbinary", "point", "vector"} {
		if got := (mysqlDefinition{base: base}).column().literal(`'\`); got != "UNHEX('275c')" {
			t.Errorf("%s: got %s", base, got)
		}
	}
}

func TestOldServersAreToldByTheirProduct(t *testing.T) {
	for version, want := range map[string]bool{
		"5.7.44-log": true, "8.0.3-rc": true, "8.0.19": false, "9.6.0": false,
		"10.5.27-MariaDB-log": true, "10.6.0-MariaDB": false, "10.11.19-MariaDB-0+deb12u1": false, "11.4.2-MariaDB": false,
	} {
		if got := isOlder(version, []int{8, 0, 4}, []int{10, 6}); got != want {
			t.Errorf("%s: got %v", version, got)
		}
	}
}

func TestAServerWithoutJSONTable(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testserver.MySQL)
	f.Exec("CREATE TABLE t (a VARCHAR(20), b INT, sid BIGINT, PRIMARY KEY (a, b))",
		`INSERT INTO t (a, b) SELECT CONCAT('it''s \\ é ?', n % 7), n FROM `+testsql.Numbers(200))
	f.afterOpen = func(j *Job) { j.dialect.(*mysql).lacksJSONTable = true }
	f.mustRun()
	wantRising(t, f.Ints("SELECT sid FROM t ORDER BY a, b"), 200)
}
