package e2e

import (
	"strings"
	"testing"
)

func TestTheReleaseReadsNamespacesOfNewerPresets(t *testing.T) {
	t.Parallel()
	for preset, want := range map[string]string{"mybatis-plus": `"datacenter":0,"worker":9,`, "yitter": `"fields":{"worker":9,`} {
		m := newMachine(t)
		id := strings.TrimSpace(m.Must("next", "--layout", preset, "--worker", "9"))
		decoded := m.Released().Must("inspect", "--json", id)
		requireContains(t, decoded, want)
		if present := m.Must("inspect", "--json", id); present != decoded {
			t.Errorf("%s: the release decodes %s, and this binary %s", preset, decoded, present)
		}
		m.Released().Must("next")
	}
}
