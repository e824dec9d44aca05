package firn_test

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/firn/firn"

// floors places every package; a longer path wins over a shorter one. See docs/architecture.md.
var floors = map[string]int{
	"": 1, "/store": 1, "/internal/batch": 1, "/internal/clock": 1, "/internal/engine": 1, "/internal/ledger": 1, "/internal/names": 1,
	"/snowflake": 2, "/segment": 2,
	"/lease": 3, "/internal/leaseopt": 3,
	"/internal": 4, "/client": 4, "/gormid": 4, "/proto": 4,
	"/store/sqlstore": 4, "/store/zkstore": 4, "/store/etcdstore": 4, "/store/redisstore": 4,
	"/cmd": 5, "/internal/storeurl": 5,
	"/internal/testserver": 6, "/internal/e2e": 6, "/internal/seeded": 6, "/internal/testsql": 6, "/internal/sim": 6, // for tests only
}

func floorOf(pkg string) int {
	path := strings.TrimPrefix(pkg, module)
	for path != "" && floors[path] == 0 {
		if path = path[:strings.LastIndex(path, "/")]; path == "" {
			return 0
		}
	}
	return floors[path]
}

func TestImportsRunDownward(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		pkg, floor := words[0], floorOf(words[0])
		if floor == 0 {
			t.Errorf("%s has no floor", pkg)
		}
		for _, imported := range words[1:] {
			host, _, _ := strings.Cut(imported, "/")
			switch {
			case strings.HasPrefix(imported, module):
				if floorOf(imported) > floor {
					t.Errorf("%s on floor %d imports %s on floor %d", pkg, floor, imported, floorOf(imported))
				}
			case strings.Contains(host, ".") && (floor <= 3 || pkg == module+"/store/sqlstore"):
				t.Errorf("%s imports %s, which is not in the standard library", pkg, imported)
			}
		}
	}
}
