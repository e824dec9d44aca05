package e2e

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
)

// BenchmarkBackfill times the whole command, from its start to its final check,
// against one UPDATE that sets the column of an equal table to a constant.
//
//	go test ./internal/testing/e2e -run '^$' -bench Backfill -benchtime 3x -timeout 1h
func BenchmarkBackfill(b *testing.B) {
	for _, kind := range testserver.SQLKinds() {
		for _, rows := range []int{100_000, 1_000_000} {
			run := func(name, keyType string, flags ...string) {
				b.Run(fmt.Sprintf("%s/%d/%s", kind, rows, name), func(b *testing.B) { benchmarkBackfill(b, kind, rows, keyType, flags) })
			}
			run("now", "INTEGER")
			run("time-column", "INTEGER", "--time-column", "created_at")
			run("text-key", "VARCHAR(20)")
		}
	}
}

func benchmarkBackfill(b *testing.B, kind testserver.Kind, rows int, keyType string, flags []string) {
	m, db := newMachine(b), testsql.New(b, testserver.Shared(b, kind))
	m.Must("next") // builds the binary and creates the store
	createdAt := map[testserver.Kind]string{
		testserver.SQLite:   "datetime('2021-01-01', n || ' seconds')",
		testserver.Postgres: "timestamp '2021-01-01' + n * interval '1 second'",
	}[kind]
	newTable := func() {
		db.Exec("DROP TABLE IF EXISTS t",
			"CREATE TABLE t (id "+keyType+" PRIMARY KEY, created_at "+db.Pick("TIMESTAMP", "DATETIME")+", note VARCHAR(100), sid BIGINT)",
			"INSERT INTO t (id, created_at, note) SELECT 10000000 + n, "+db.Pick(createdAt, "'2021-01-01' + INTERVAL n SECOND")+
				", '"+strings.Repeat("x", 60)+"' FROM "+testsql.Numbers(rows)+" ORDER BY n",
			db.Pick("ANALYZE t", "ANALYZE TABLE t"))
	}
	var update, backfill, cpu time.Duration
	var peakKiB int
	for b.Loop() {
		newTable()
		start := time.Now()
		db.Exec("UPDATE t SET sid = 900000000000000000")
		update += time.Since(start)

		newTable()
		cmd := m.Command(append([]string{"backfill", "--db", db.URL, "--table", "t", "--column", "sid"}, flags...)...)
		var output bytes.Buffer
		cmd.Stdout, cmd.Stderr = &output, &output
		start = time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		peak := make(chan int)
		go func() { peak <- peakResidentKiB(cmd.Process.Pid) }()
		if err := cmd.Wait(); err != nil {
			b.Fatalf("%v: %s", err, &output)
		}
		backfill += time.Since(start)
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		peakKiB = max(peakKiB, <-peak)
		requireContains(b, output.String(), fmt.Sprintf("Filled %d of %[1]d rows", rows), "full and unique")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(update.Seconds()/float64(b.N), "update-s")
	b.ReportMetric(backfill.Seconds()/float64(b.N), "backfill-s")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "firn-cpu-s")
	b.ReportMetric(float64(backfill)/float64(update), "ratio")
	b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
}

// peakResidentKiB watches a process until it ends. The figure that wait gives would include the parent's memory.
func peakResidentKiB(pid int) (peak int) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &peak); err != nil {
			return peak
		}
	}
}
