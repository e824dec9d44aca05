package config

import (
	"strings"
	"testing"
)

func TestTokenFiles(t *testing.T) {
	for _, saved := range []string{"s3cret", "s3cret\n", "\ufeffs3cret \r\n\r\n", utf16Text("s3cret\r\n")} {
		c := given{args: words("--token-file", writeFile(t, "token", saved)), env: words("FIRN_TOKEN=outranked")}.must(t)
		if c.Token != "s3cret" || c.AdminToken != "" {
			t.Errorf("%q gave %q and %q", saved, c.Token, c.AdminToken)
		}
	}
	given{args: words("--token-file", writeFile(t, "token", "\n"))}.refused(t, "--token-file", "empty")
	given{args: words("--admin-token-file", writeFile(t, "token", "hunter2\nhunter2"))}.refused(t, "--admin-token-file", "one line")
	given{args: words("--token", "hunter2", "--token-file", "token")}.refused(t, "--token and --token-file")
	given{args: words("--token-file", writeFile(t, "token", strings.Repeat("x", maxFileBytes+1)))}.refused(t, "1 MiB")
}

func TestAnEmptyVariableDoesNotTurnATokenOff(t *testing.T) {
	c := given{env: words("FIRN_TOKEN="), file: "token=s3cret"}.must(t)
	if c.Token != "s3cret" || len(c.Warnings) != 1 {
		t.Errorf("got token %q and warnings %q", c.Token, c.Warnings)
	}
}

func TestWrongCertificates(t *testing.T) {
	junk := writeFile(t, "junk.pem", "hunter2")
	given{args: words("--tls-cert", junk)}.refused(t, "--tls-key")
	given{args: words("--tls-key", junk)}.refused(t, "--tls-cert")
	given{args: words("--tls-cert", junk), env: words("FIRN_TLS_KEY=" + junk)}.refused(t, "--tls-cert and FIRN_TLS_KEY", "PEM")
	given{groups: ClientFlags, args: words("--tls-ca", junk)}.refused(t, "--tls-ca", "no PEM certificate")
}

func TestTheTwoTokensMustDiffer(t *testing.T) {
	given{args: words("--token", "hunter2"), env: words("FIRN_ADMIN_TOKEN=hunter2")}.refused(t, "--token, FIRN_ADMIN_TOKEN", "the same")
	given{args: words("--token", "hunter2", "--admin-token-file", writeFile(t, "token", "hunter2\n"))}.refused(t, "--admin-token-file", "the same")
	given{args: words("--token", "hunter2", "--admin-token", "hunter3")}.must(t)
}

func TestAURLInPlaceOfAFileIsNotShown(t *testing.T) {
	for _, flag := range []string{"--config", "--token-file"} {
		given{args: words(flag, "mysql://leaf:hunter2@db/leaf")}.refused(t, flag, "--store")
	}
}
