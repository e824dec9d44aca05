package firn_test

import (
	"fmt"
	"os/exec"
	"path"
	"strings"
	"testing"
)

const module = "github.com/firn/firn"

// A layer may import itself and the layers before it. See docs/architecture.md.
type layer int

const (
	nowhere layer = iota
	base
	generators
	leases
	adapters // the first layer that may go beyond the standard library
	app
	command
	testSupport
)

// places gives each package its layer. Only a name that ends in "/..." covers the packages below it.
var places = map[string]layer{
	".": base, "store": base, "store/storetest": base, "store/internal/...": base,
	"internal/batch": base, "internal/capacity": base, "internal/clock/...": base, "internal/durability": base, "internal/engine": base,
	"internal/keyspec": base, "internal/ledger": base, "internal/names": base, "internal/space": base, "internal/stored": base,

	"snowflake": generators, "segment": generators, "publicid": generators, "firntest": generators, "internal/runbuffer": generators,

	"lease": leases, "internal/leaseopt": leases,

	"client": adapters, "gormid": adapters, "internal/firnpb": adapters,
	"store/sqlstore": adapters, "store/zkstore": adapters, "store/etcdstore": adapters, "store/redisstore": adapters,

	"internal/app/...":     app,
	"cmd/firn":             command,
	"internal/testing/...": testSupport,
}

func layerOf(pkg string) layer {
	if found := places[pkg]; found != nowhere {
		return found
	}
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if found := places[pkg+"/..."]; found != nowhere {
			return found
		}
	}
	return nowhere
}

// inModule returns an import path relative to the module's root, or false if it is outside.
func inModule(importPath string) (string, bool) {
	if importPath == module {
		return ".", true
	}
	return strings.CutPrefix(importPath, module+"/")
}

// misplaced says what is wrong with a package's place or imports.
func misplaced(pkg string, imports ...string) (faults []string) {
	own := layerOf(pkg)
	if own == nowhere {
		return []string{pkg + " has no place: put it under internal/app or internal/testing, or add it to places"}
	}
	for _, imported := range imports {
		host, _, _ := strings.Cut(imported, "/")
		other, ours := inModule(imported)
		switch {
		case ours && layerOf(other) > own:
			faults = append(faults, fmt.Sprintf("%s imports %s, which is above it", pkg, other))
		case ours && own == command && strings.HasPrefix(other, "internal/app/server/"):
			faults = append(faults, fmt.Sprintf("%s imports %s; a command may run the server, but not use its parts", pkg, other))
		case !ours && strings.Contains(host, ".") && (own < adapters || pkg == "store/sqlstore"):
			faults = append(faults, fmt.Sprintf("%s imports %s, which is not in the standard library", pkg, imported))
		}
	}
	return faults
}

func TestImportsRunDownward(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
		list.Env = append(list.Environ(), "GOOS="+system)
		listing, err := list.Output()
		if err != nil || len(listing) == 0 {
			t.Fatalf("go list for %s printed %d bytes: %v", system, len(listing), err)
		}
		for line := range strings.Lines(string(listing)) {
			words := strings.Fields(line)
			pkg, _ := inModule(words[0])
			for _, fault := range misplaced(pkg, words[1:]...) {
				t.Errorf("on %s, %s", system, fault)
			}
		}
	}
}

func TestMisplacedPackagesAreFound(t *testing.T) {
	for _, c := range []struct{ pkg, imported string }{
		{"gormid", module + "/internal/app/server"},
		{"client", module + "/internal/app/config"},
		{"store/zkstore", module + "/internal/testing/testserver"},
		{"internal/app/server", module + "/internal/testing/rpctest"},
		{"cmd/firn", module + "/internal/app/server/service"},
		{"segment", module + "/lease"},
		{"lease", "google.golang.org/grpc"},
		{"store/sqlstore", "modernc.org/sqlite"},
		{"internal/newcomer", "fmt"},
		{"store/newstore", "fmt"},
		{"newcomer", "fmt"},
	} {
		if faults := misplaced(c.pkg, c.imported); len(faults) != 1 {
			t.Errorf("%s importing %s gave %q, want one fault", c.pkg, c.imported, faults)
		}
	}
}
