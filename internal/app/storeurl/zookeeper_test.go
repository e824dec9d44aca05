package storeurl_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/store"
)

// zooKeeperCredentials follows the steps in docs/stores.md, with ZooKeeper's own client.
func zooKeeperCredentials(t *testing.T, server *testserver.Server) {
	const heading = "Adding or changing credentials"
	doc, err := os.ReadFile("../../../docs/stores.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(doc), "### "+heading)
	scripts := regexp.MustCompile("(?s)```zk\n(.*?)```").FindAllStringSubmatch(section, -1)
	url := server.URL(t)
	follow := func(script int) {
		t.Helper()
		client := exec.Command(testserver.Program(t, "/usr/share/zookeeper/bin/zkCli.sh"), "-server", server.Addr)
		client.Stdin = strings.NewReader(strings.ReplaceAll(scripts[script][1], "/firn", url[strings.LastIndex(url, "/"):]) + "\nquit\n")
		if output, err := client.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	share := func(stores ...store.Store) {
		t.Helper()
		for _, st := range stores {
			write(t, st)
		}
		for _, st := range stores {
			_, listErr := st.List(t.Context(), "")
			if _, err := st.(store.Clock).Now(t.Context()); err != nil || listErr != nil {
				t.Fatalf("a process is locked out: %v, %v", err, listErr)
			}
		}
	}
	anonymous := open(t, url).Store
	write(t, anonymous)
	old, log := openLogged(t, as(url, "firn:OLD"), storeurl.Options{})
	if !strings.Contains(log, heading) {
		t.Errorf("there is no warning of open nodes in %q", log)
	}
	share(old.Store, anonymous)
	follow(0)
	wantRefusal(t, url, heading)
	wantRefusal(t, as(url, "firn:NEW"), heading)

	follow(1)
	renewed, log := openLogged(t, as(url, "firn:NEW"), storeurl.Options{})
	share(old.Store, renewed.Store)
	follow(2)
	share(renewed.Store)
	wantRefusal(t, as(url, "firn:OLD"), heading)
	if log != "" {
		t.Errorf("closed nodes log %q", log)
	}
}
