// Package testsql runs SQL for tests, through a driver or through the
// database's own command-line client, and ends the test on any error.
package testsql

import (
	"database/sql"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

// A Database is a new database that belongs to one test.
type Database struct {
	testserver.Database
	Kind testserver.Kind

	t    testing.TB
	addr string
}

// New creates a database on the server.
func New(t testing.TB, server *testserver.Server) Database {
	t.Helper()
	return Database{server.Database(t), server.Kind, t, server.Addr}
}

// IsMySQL reports whether the server is MySQL or MariaDB.
func (d Database) IsMySQL() bool { return d.Kind == testserver.MySQL || d.Kind == testserver.MariaDB }

// Pick returns mysql on MySQL and MariaDB, and standard on the others.
func (d Database) Pick(standard, mysql string) string {
	if d.IsMySQL() {
		return mysql
	}
	return standard
}

// Exec runs statements in order.
func (d Database) Exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		_, err := d.DB.Exec(statement)
		d.check(statement, err)
	}
}

// Begin starts a transaction, which is rolled back if it is still open when the test ends.
func (d Database) Begin() *sql.Tx {
	d.t.Helper()
	tx, err := d.DB.BeginTx(d.t.Context(), nil)
	d.check("BEGIN", err)
	return tx
}

// Column returns one column of a query's rows, counted from 0. NULL is "".
func (d Database) Column(query string, index int) []string {
	d.t.Helper()
	rows, err := d.DB.Query(query)
	d.check(query, err)
	defer rows.Close()
	names, err := rows.Columns()
	d.check(query, err)
	cells := make([]any, len(names))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	var values []string
	for rows.Next() {
		d.check(query, rows.Scan(cells...))
		values = append(values, cells[index].(*sql.NullString).String)
	}
	d.check(query, rows.Err())
	return values
}

// Ints returns the first column of a query's rows, none of which may be NULL.
func (d Database) Ints(query string) []int64 {
	d.t.Helper()
	var values []int64
	for _, text := range d.Column(query, 0) {
		value, err := strconv.ParseInt(text, 10, 64)
		d.check(query, err)
		values = append(values, value)
	}
	return values
}

// Int returns a query's one value.
func (d Database) Int(query string) (value int64) {
	d.t.Helper()
	d.check(query, d.DB.QueryRow(query).Scan(&value))
	return value
}

// Load pipes a script into psql or mysql, or hands it to SQLite's driver. An error holds what the client printed.
func (d Database) Load(script string) error {
	d.t.Helper()
	var client *exec.Cmd
	switch d.Kind {
	case testserver.Postgres:
		client = exec.Command(testserver.Program(d.t, "psql"), "--no-psqlrc", "-v", "ON_ERROR_STOP=1", d.URL)
	case testserver.SQLite:
		db, err := sql.Open(d.Driver, d.DSN)
		if err != nil {
			return err
		}
		defer db.Close() // which undoes what a failed script has left open
		_, err = db.Exec(script)
		return err
	default:
		client = d.mysqlProgram("mysql", "--comments")
	}
	client.Stdin = strings.NewReader(script)
	if output, err := client.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// Dump returns what pg_dump or mysqldump prints with these flags.
func (d Database) Dump(flags ...string) string {
	d.t.Helper()
	var program *exec.Cmd
	if d.IsMySQL() {
		program = d.mysqlProgram("mysqldump", flags...)
	} else {
		program = exec.Command(testserver.Program(d.t, "pg_dump"), append(flags, d.URL)...)
	}
	var complaints strings.Builder
	program.Stderr = &complaints
	output, err := program.Output()
	d.check("dump: "+complaints.String(), err)
	return string(output)
}

func (d Database) mysqlProgram(name string, flags ...string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(d.addr)
	return exec.Command(testserver.Program(d.t, name), slices.Concat([]string{"--no-defaults", "-h", host, "-P", port, "-u", "root"}, flags, []string{d.Name})...)
}

// MustLoad is [Database.Load] for a script that should work.
func (d Database) MustLoad(script string) {
	d.t.Helper()
	d.check("load a script", d.Load(script))
}

func (d Database) check(statement string, err error) {
	if err != nil {
		d.t.Helper()
		d.t.Fatalf("%.300s: %v", statement, err)
	}
}

// Numbers returns a table expression whose column n runs from 1 to count, in any dialect.
func Numbers(count int) string {
	digit := "(SELECT 0 AS d"
	for d := 1; d <= 9; d++ {
		digit += fmt.Sprint(" UNION ALL SELECT ", d)
	}
	sum, from := "1 + d1.d", digit+") d1"
	for place := 10; place < count; place *= 10 {
		sum += fmt.Sprintf(" + %d * d%[1]d.d", place)
		from += fmt.Sprintf(", %s) d%d", digit, place)
	}
	return fmt.Sprintf("(SELECT %s AS n FROM %s WHERE %[1]s <= %[3]d) numbers", sum, from, count)
}
