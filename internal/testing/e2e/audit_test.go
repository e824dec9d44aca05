package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

func TestAuditNamesRepeatsAcrossFiles(t *testing.T) {
	t.Parallel()
	const (
		newYear = 126230400000 << 22 // 2024-01-01 in the default layout
		once    = newYear | 2<<12
		twice   = newYear + 1500<<22 | 33<<12 | 7
	)
	m := newMachine(t)
	csv := m.WriteFile("orders.csv", fmt.Sprintf("\uFEFFname;ID\r\nann;%d\r\nbob;\r\ncy;\"%d\"\r\n", once, twice))
	piped := fmt.Sprintf(`{"ids":["%d"]}`, twice)

	r := m.Pipe(piped, "audit", csv, "-")
	want := `IDs: 3 read, 2 distinct, 1 repeated (layout default)

REPEATED ID         COUNT  WORKER  TIME
529448677933191175  2      33      2024-01-01T00:00:01.500Z

WORKER  IDS  REPEATED  FIRST                     LAST
2       1    0         2024-01-01T00:00:00.000Z  2024-01-01T00:00:00.000Z
33      2    1         2024-01-01T00:00:01.500Z  2024-01-01T00:00:01.500Z
`
	if r.Code != 1 || r.Stdout != want {
		t.Fatalf("got %v\nwant exit 1 and\n%s", r, want)
	}
	requireContains(t, r.Stderr, "orders.csv: NULL or empty cells skipped: 1", "repeated IDs: 1")

	r = m.Pipe(piped, "audit", "--json", "--layout", "laravel", csv, "-")
	if r.Code != 1 || !json.Valid([]byte(r.Stdout)) {
		t.Fatal(r)
	}
	requireContains(t, r.Stdout, `{"layout":"laravel","ids":3,"distinct":2,"repeated":1,"empty":1,"workers":[{"worker":2,"ids":1,"repeated":0,`,
		`"repeats":[{"id":"529448677933191175","count":2,"worker":33,"time":"2026-01-01T00:00:01.500Z"}]}`)
}

func TestAuditReadsFirnsOwnOutput(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	ids := m.Must("next", "-n", "500", "--layout", "js")
	for _, input := range []string{ids, m.Pipe(ids, "inspect", "--json").Stdout} {
		if r := m.Pipe(input, "audit"); r.Code != 0 || r.Stderr != "" || !strings.HasPrefix(r.Stdout, "IDs: 500 read, 500 distinct, 0 repeated (layout js)") {
			t.Error(r)
		}
	}

	requireContains(t, m.Pipe(ids+ids, "audit").Stdout, "and 400 more; --json lists them all")
	var report struct{ Repeats []struct{ ID string } }
	if err := json.Unmarshal([]byte(m.Pipe(ids+ids, "audit", "--json").Stdout), &report); err != nil || len(report.Repeats) != 500 {
		t.Errorf("JSON lists %d repeats, %v", len(report.Repeats), err)
	}
}

func TestAuditDoubtsAndRefusals(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, tc := range []struct {
		input, args string
		code        int
		want        string
	}{
		{"id\n1.23457E+18\n1.23457E+18\n", "", 2, "standard input: line 2: 1.23457E+18 was rounded by a spreadsheet"},
		{"523456789012345000\n523456789012345000\n", "", 1, "perhaps different IDs that a spreadsheet rounded"},
		{"a,b\n1,2\n1,3\n", "", 2, `pick one with --column: 1 "a", 2 "b"`},
		{"a,b\n1,2\n1,3\n", "--column a", 1, "1 repeated"},
		{"a,b\n1,2\n1,3\n", "--column 2", 0, "0 repeated"},
		{"18446744073709551615\n9000000000000000001\n", "", 0, "is --layout right?"},
		{"id\n", "", 2, "holds no ID"},
		{"", "missing.csv", 2, "missing.csv"},
		{"", ".", 2, "."},
	} {
		r := m.Pipe(tc.input, append([]string{"audit"}, strings.Fields(tc.args)...)...)
		if r.Code != tc.code || !strings.Contains(r.Stdout+r.Stderr, tc.want) || tc.code == 2 && r.Stdout != "" {
			t.Errorf("%q | firn audit %s: want exit %d and %q, got %v", tc.input, tc.args, tc.code, tc.want, r)
		}
	}
}

func TestAuditReadsDatabaseClients(t *testing.T) {
	t.Parallel()
	const id = "52944867793319 * 10000 + 1175" // a client that echoes the query must not show an ID in it
	const query = "SELECT 'ann' AS name, " + id + ` AS id UNION ALL SELECT NULL, NULL UNION ALL SELECT 'b, "c"', ` + id
	check := func(t *testing.T, client string, args []string, styles ...string) {
		m := newMachine(t)
		for _, style := range styles {
			export := m.Finish(m.Program(testserver.Program(t, client), append(args, strings.Fields(style)...)...))
			r := m.Pipe(export.Stdout, "audit", "--json")
			if !strings.Contains(r.Stdout, `"ids":2,"distinct":1,"repeated":1,"empty":1`) {
				t.Errorf("%s %s: %v\naudit: %v", client, style, export, r)
			}
		}
	}
	t.Run("psql", func(t *testing.T) {
		url := testserver.Shared(t, testserver.Postgres).URL(t)
		check(t, "psql", []string{"-X", "-d", url, "-c", query}, "", "-t", "-A", "--csv", "-P border=2", "-P linestyle=unicode")
	})
	t.Run("mariadb", func(t *testing.T) {
		host, port, _ := net.SplitHostPort(testserver.Shared(t, testserver.MariaDB).Addr)
		check(t, "mariadb", []string{"--no-defaults", "-h", host, "-P", port, "-u", "root", "-e", query}, "", "-N", "--table", "-vvv")
	})
}
