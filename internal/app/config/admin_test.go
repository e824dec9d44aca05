package config

import (
	"strings"
	"testing"
)

const keysGroups = StoreFlags | SegmentFlags | AdminFlags

func TestAServersURLAndTokenComeFromAnySource(t *testing.T) {
	c := given{
		groups: keysGroups,
		env:    words("FIRN_SERVER=HTTPS://ids.example:6707/firn/"),
		file:   "admin-token-file=" + strings.ReplaceAll(writeFile(t, "token", "\uFEFFs3cret\r\n"), `\`, "/"),
	}.must(t)
	if c.AdminURL.String() != "https://ids.example:6707/firn" || c.AdminToken != "s3cret" {
		t.Errorf("got %v and the token %q", c.AdminURL, c.AdminToken)
	}
}

func TestSettingsForOtherCommandsDoNotStopWorkOnTheStore(t *testing.T) {
	for _, servers := range []string{"", "ids-1:7442,ids-2:7442"} {
		env := words("FIRN_SERVER="+servers, "FIRN_ADMIN_TOKEN_FILE=absent", "FIRN_TLS_CA=absent")
		if c := (given{groups: keysGroups, env: env, args: words("--store", "sqlite:a.db")}).must(t); c.AdminURL != nil || len(c.Warnings) > 0 {
			t.Errorf("%q gave %v and %q", servers, c.AdminURL, c.Warnings)
		}
	}
	if c := (given{groups: keysGroups, env: words("FIRN_SERVER=ids:6707")}).must(t); len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], "default store") {
		t.Errorf("a server without a scheme gave the warnings %q", c.Warnings)
	}
}

func TestWrongAdminAccessIsRefused(t *testing.T) {
	for args, part := range map[string]string{
		"--server=":                                  "http://127.0.0.1:6707",
		"--server=ids:6707":                          "http://127.0.0.1:6707",
		"--server=http://a,http://b":                 "one server",
		"--server=mysql://u:hunter2@db":              "HTTP listener",
		"--server=http://u:hunter2@ids":              "--admin-token",
		"--server=http://u:1/hunter2@ids":            "--admin-token",
		"--server=http://ids/?token=hunter2":         "--admin-token",
		"--admin-token=hunter2":                      "add --server",
		"--server=http://ids --admin-token=":         "empty",
		"--server=http://ids --tls-ca=ca.pem":        "https://",
		"--server=https://ids --tls-ca=absent":       "absent",
		"--server=http://ids --admin-token=hunter2é": "ASCII",
	} {
		given{groups: keysGroups, args: strings.Fields(args)}.refused(t, part)
	}
}
