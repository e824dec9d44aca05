package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const variablePrefix = "FIRN_"

var plainVariables = map[string]string{"REGION_ID": "region", "WORKER_ID": "worker"}

// clientVariables belong to Firn's clients, which often share an environment with the binary.
var clientVariables = []string{
	"FIRN_SERVERS", "FIRN_TIMEOUT",
	"FIRN_MAX_AGE", "FIRN_MAXAGE", "FIRN_HEALTH_TIMEOUT", "FIRN_HEALTHTIMEOUT", // Spring reads both spellings
	"FIRN_TRUSTED_CERTIFICATES", "FIRN_TRUSTEDCERTIFICATES", "FIRN_LONGS_AS_STRINGS", "FIRN_LONGSASSTRINGS",
}

// injectedVariable matches the NAME=value pairs that Kubernetes sets for a Service,
// and Docker for a linked container, called firn or firn-something. The value
// tells some from a mistake: FIRN_PORT=8080 and FIRN_NAME=ids do not match.
var injectedVariable = regexp.MustCompile(`^FIRN(_[\w.]+)?_(` +
	`SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT=(tcp|udp|sctp)://|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?=|` +
	`NAME=/|ENV_[^=]+=)`)

func (l *loader) readEnvironment(environ []string) error {
	known := settingNames()
	for _, pair := range environ {
		variable, text, _ := strings.Cut(pair, "=")
		if name, ok := plainVariables[variable]; ok {
			l.offer(name, value{text, variable, fromPlainVariable})
			continue
		}
		rest, ours := strings.CutPrefix(variable, variablePrefix)
		if !ours || slices.Contains(clientVariables, variable) || injectedVariable.MatchString(pair) {
			continue
		}
		name := settingName(rest)
		if !slices.Contains(known, name) {
			return unknownSetting(fmt.Sprintf("%.80q in the environment", variable), name, variableName)
		}
		l.offer(name, value{text, variable, fromVariable})
	}
	return nil
}

func settingName(typed string) string { return strings.ReplaceAll(strings.ToLower(typed), "_", "-") }

// unknownSetting suggests the nearest setting, spelled as its source spells it.
func unknownSetting(what, name string, spell func(setting string) string) error {
	if near := Nearest(name, settingNames()); near != "" {
		return fmt.Errorf("%s is not a setting: did you mean %s?", what, spell(near))
	}
	return fmt.Errorf("%s is not a setting: remove it, or see 'firn serve --help' for the names", what)
}
