package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

// TestLaravel installs clients/laravel in an application as the manual says, and runs its PHPUnit tests.
func TestLaravel(t *testing.T) {
	t.Parallel()
	php, composer, phpunit := testserver.Program(t, "php"), testserver.Program(t, "composer"), testserver.Program(t, "phpunit")
	m := newMachine(t, "COMPOSER_ALLOW_SUPERUSER=1", "COMPOSER_DISABLE_NETWORK=1", "COMPOSER_NO_INTERACTION=1")
	const probe = `require "Illuminate/autoload.php"; exit((int) (count(array_filter(["curl", "pcntl", "pdo_mysql", "pdo_sqlite"], "extension_loaded")) < 4));`
	if m.Finish(m.Program(php, "-r", probe)).Code != 0 {
		testserver.Missing(t, "Laravel on PHP's include path, with curl, pcntl, pdo_mysql and pdo_sqlite")
	}

	app := filepath.Join(m.Home, "shop")
	pkg := filepath.Join(app, "packages", "firn", "clients", "laravel")
	for _, err := range []error{
		os.CopyFS(app, os.DirFS("../../../clients/laravel/tests/app")),
		os.CopyFS(pkg, os.DirFS("../../../clients/laravel")),
		os.Mkdir(filepath.Join(app, "bootstrap", "cache"), 0o700),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{
		"config repositories.firn path packages/firn/clients/laravel",
		"require firn/firn-laravel:@dev",
	} {
		cmd := m.Program(composer, strings.Fields(line)...)
		cmd.Dir = app
		if r := m.Finish(cmd); r.Code != 0 {
			t.Fatalf("composer %s: %v", line, r)
		}
	}

	const token = "a token for the tests"
	first, second := m.Serve("--layout", "laravel", "--token", token), m.Serve("--token", token)
	m = m.With("FIRN_SERVERS="+first.URL+","+second.URL, "FIRN_TOKEN="+token, "FIRN_TIMEOUT=60",
		"FIRNTEST_APP="+app,
		"FIRNTEST_FAKE="+misbehavingServer(t, first.URL),
		"FIRNTEST_DEAD=http://"+testserver.FreeAddr(),
		"FIRNTEST_MYSQL="+testserver.Shared(t, testserver.MariaDB).URL(t))
	r := m.Finish(m.Program(phpunit, "--verbose", "--configuration", filepath.Join(pkg, "phpunit.xml")))
	// The tests of methods that this Laravel lacks are skipped, and PHPUnit then says "OK, but".
	if r.Code != 0 || !strings.Contains(r.Stdout, "\nOK") {
		t.Fatalf("phpunit ended with exit code %d\n%s%s", r.Code, r.Stdout, r.Stderr)
	}
	t.Log(r.Stdout)
}

// misbehavingServer returns the URL of a server whose first path element says how it answers.
func misbehavingServer(t *testing.T, redirectTo string) string {
	mux := http.NewServeMux()
	for name, r := range map[string]reply{
		"busy":  {Status: http.StatusServiceUnavailable, Body: `{"detail":"the store is away"}`},
		"html":  {Status: http.StatusOK, Body: "<h1>It works!</h1>"},
		"empty": {Status: http.StatusOK, Body: `{"ids":[]}`},
		"float": {Status: http.StatusOK, Body: `{"ids":["1.5e18"]}`},
	} {
		mux.HandleFunc("/"+name+"/", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(r.Status)
			fmt.Fprint(w, r.Body)
		})
	}
	mux.Handle("/redirect/", http.RedirectHandler(redirectTo+"/v1/snowflake", http.StatusTemporaryRedirect))
	mux.HandleFunc("/silent/", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/port/", func(w http.ResponseWriter, r *http.Request) {
		_, port, _ := net.SplitHostPort(r.RemoteAddr)
		fmt.Fprintf(w, `{"ids":[%q]}`, port)
	})
	fake := httptest.NewServer(mux)
	t.Cleanup(fake.Close)
	return fake.URL
}
