package main

import (
	"strings"
	"testing"

	"github.com/firn/firn"
)

const (
	newYearID   = "529448671641604103"
	newYearJSON = `{"id":"` + newYearID + `","time":"2024-01-01T00:00:00.000Z","unix_ms":1704067200000,"fields":{"region":0,"worker":1,"sequence":7}}` + "\n"
)

func TestInspectDrawsTheFields(t *testing.T) {
	isolate(t)
	prints(t, "inspect "+newYearID, newYearID+`  (layout default)
  00001110101100011111010110000110000000000  00000     00001     000000000111
  time:41                                    region:5  worker:5  sequence:12
  2024-01-01T00:00:00.000Z                   0         1         7
`)
	says(t, "inspect --layout js "+newYearID, 0, "more than the layout's 53 bits")
	says(t, "inspect 9223372036854775807", 0, "in the future")
	says(t, "inspect --layout discord 18446744073709551615", 0, "2154-05-15")
	says(t, "inspect "+newYearID+" 1.5", 2, `"1.5"`)
	says(t, "inspect 1.23457E+18", 2, "rounded by a spreadsheet")
	if defaultStoreExists() {
		t.Error("decoding created the default store")
	}
}

func TestInspectGivesTheNumberThatWorkersLists(t *testing.T) {
	isolate(t)
	says(t, "inspect "+strings.TrimSpace(run(t, "next --worker 96", "").stdout), 0, "worker number 96,")
	says(t, "workers", 0, "\n96 ")
}

func TestInspectReadsStandardInput(t *testing.T) {
	isolate(t)
	prints(t, `inspect --json "`+newYearID+`", `+newYearID, newYearJSON+newYearJSON)
	for line, input := range map[string]string{
		"inspect --json":                 "\ufeff" + newYearID + "\r\n",
		"inspect --json -":               `{"ids":["` + newYearID + `"]}`,
		"inspect --json --column parent": "id,parent\n5," + newYearID + "\n",
	} {
		if got := run(t, line, input); got.code != 0 || got.stdout != newYearJSON {
			t.Errorf("firn %s: %+v", line, got)
		}
	}
	says(t, "inspect", 2, "no ID")
}

func TestInspectReadsWhatPeoplePaste(t *testing.T) {
	isolate(t)
	const message = "https://discord.com/channels/81384788765712384/381887113391505410/175928847299117063"
	id := firn.ID(529448671641604103)
	prints(t, "inspect --json “529.448.671.641.604.103” "+id.Base32(), newYearJSON+newYearJSON)
	prints(t, "inspect --json --base 62 "+id.Base62(), newYearJSON)
	says(t, "inspect "+id.Base62(), 2, "--base 62")
	says(t, "inspect --base 7 1", 2, "10, 16, 32, 36 or 62")
	says(t, "inspect "+message+" "+newYearID, 0, "175928847299117063  (layout discord)", "2016-04-30T11:18:25.796Z", newYearID+"  (layout default)")
	says(t, "inspect --json "+message, 0, `"layout":"discord"`)
	says(t, "inspect --layout twitter "+message, 0, "(layout twitter)")
	says(t, "inspect ORD-"+newYearID, 0, "2024-01-01", "taken from the text")
	says(t, "inspect 1641633266425417700", 0, "may have been rounded")
	says(t, "inspect 529 448 671 641 604 103", 0, "the ID "+newYearID+", put them in quotes")
	says(t, "inspect -9223372036854775807", 2, "put -- before")
	says(t, "inspect --layout discord -- -9223372036854775807", 0, "9223372036854775809  (", "signed")
	says(t, "inspect mysql://u:hunter2@db/ids", 2, "not an ID")
	says(t, "audit mysql://u:hunter2@db/ids", 2, "mysql://")
}

func TestUnreadableInputIsWrongUsage(t *testing.T) {
	isolate(t)
	for _, command := range []string{"inspect", "audit"} {
		if got := run(t, command, newYearID+"\n12x\n"); got.code != 2 || !strings.Contains(got.stderr, "standard input: line 2") {
			t.Errorf("firn %s: %+v", command, got)
		}
	}
}

func TestDecodingAdoptsTheNamespacesLayout(t *testing.T) {
	isolate(t)
	id := strings.TrimSpace(run(t, "next --layout js --worker 9", "").stdout)
	says(t, "inspect --json "+id, 0, `"fields":{"worker":9,`)
	says(t, "range 2024-01-01 2024-01-01", 0, "Layout js")
	says(t, "inspect --namespace unused "+id, 0, "(layout default)")
	says(t, "workers", 0, "WORKER", "\n9 ", "pinned")
	says(t, "next --layout twitter", 1, "--layout: ", "js", "twitter")
}
