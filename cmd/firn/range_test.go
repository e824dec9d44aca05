package main

import (
	"strings"
	"testing"
)

func TestRange(t *testing.T) {
	isolate(t)
	const day = "529448671641600000\n529811059507199999\n" // 1,461 and 1,462 days after the epoch
	prints(t, "range 2024-01-01 2024-01-01", day)
	prints(t, "range 2024-01-01T08:00:00+08:00 2024-01-01t23:59:59.999z", day)
	prints(t, "range --json 2024-01-01 2024-01-01", `{"lo":"529448671641600000","hi":"529811059507199999",`+
		`"from":"2024-01-01T00:00:00.000Z","to":"2024-01-01T23:59:59.999Z","layout":"default"}`+"\n")
	says(t, "range 2024-01-01 2024-01-02T00:00:00Z", 0, "Assumed the zone UTC")
	says(t, "range --zone Asia/Shanghai 2024-01-01T09:30 2024-01-01", 0, "2024-01-01T09:30:00.000+08:00", "Assumed the zone Asia/Shanghai")
	prints(t, "range --zone +08:00 2024-01-01T08:00 2024-01-02T07:59:59.999", day)
	if got := run(t, "range 2024-01-01T00:00:00Z 2024-01-02T00:00:00Z", ""); strings.Contains(got.stderr, "Assumed") {
		t.Errorf("got %+v", got)
	}
	says(t, "range 01/02/2024 2024-03-01", 2, "FROM", "2024-01-31")
	says(t, "range 2024-01-01 2024-02-30", 2, "TO")
	says(t, "range 2024-01-02 2024-01-01", 2, "before FROM")
	says(t, "range 2010-01-01 2010-01-02", 2, "2020")
	says(t, "range --zone Mars 2024-01-01 2024-01-01", 2, "--zone")
	says(t, "range 2024-01-01", 2, "FROM and TO")
}
