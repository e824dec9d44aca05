package main

import (
	"strings"
	"testing"

	"github.com/firn/firn/snowflake"
)

func TestLayouts(t *testing.T) {
	says(t, "layouts", 0, "time:41,region:5,worker:5,sequence:12", "4096000", "2089-09-06")
	says(t, "layouts --json", 0, `"tick_ms":10,"workers":65536,"ids_per_second":25600,"end":"2188-11-16T`)
	if lines := strings.Count(run(t, "layouts --json", "").stdout, "\n"); lines != len(snowflake.PresetNames()) {
		t.Errorf("got %d lines", lines)
	}
}

func TestOneLayoutUnderSeveralNames(t *testing.T) {
	isolate(t)
	says(t, "layouts", 0, "\ntwitter ", "\nmybatis-plus ", "\nhutool ", "\nyitter ")
	id := strings.TrimSpace(run(t, "next --layout twitter", "").stdout)
	says(t, "next --layout mybatis-plus", 0)
	says(t, "inspect --layout hutool "+id, 0, "(layout twitter)")
	says(t, "next --layout yitter", 1, "twitter", "yitter")
}
