package config

import (
	"os"
	"regexp"
	"testing"
)

func TestTheLaravelClientsVariablesAreAccepted(t *testing.T) {
	source, err := os.ReadFile("../../../clients/laravel/config/snowflake.php")
	variables := regexp.MustCompile(`FIRN_\w+`).FindAllString(string(source), -1)
	if len(variables) < 3 {
		t.Fatalf("found only %q, %v", variables, err)
	}
	for _, variable := range variables {
		given{env: words(variable + "=2")}.must(t)
	}
}

func TestDockerLinkVariablesAreLeftAlone(t *testing.T) {
	c := given{env: words(
		"FIRN_NAME=/web/firn", "FIRN_PORT=tcp://172.17.0.2:6707", "FIRN_PORT_6707_TCP_PORT_START=6707",
		"FIRN_ENV_FIRN_WIDTH=9", "FIRN_ENV_no.proxy=", "FIRN_1_NAME=/app_web_1/firn_1", "FIRN_DB_ENV_POSTGRES_PASSWORD=hunter2",
	)}.must(t)
	if c.Width != 1 {
		t.Errorf("got width %d", c.Width)
	}
}

func TestMistakesThatResembleOthersVariablesAreRefused(t *testing.T) {
	given{env: words("FIRN_NAME=ids")}.refused(t, "FIRN_NAME")
	given{env: words("FIRN_ENV=production")}.refused(t, "FIRN_ENV")
	given{env: words("FIRN_SERVERS=http://a", "FIRN_STORES=sqlite:a.db")}.refused(t, "did you mean FIRN_STORE?")
	given{file: "timeout=2"}.refused(t, "timeout", "not a setting")
}
