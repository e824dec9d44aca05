package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const variablePrefix = "FIRN_"

var plainVariables = map[string]string{"REGION_ID": "region", "WORKER_ID": "worker"}

// kubernetesVariable matches the NAME=value pairs that Kubernetes puts in every
// pod for a Service called firn or firn-something. A FIRN_PORT=8080 is not one.
var kubernetesVariable = regexp.MustCompile(`^FIRN(_\w+)?_(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT=(tcp|udp|sctp)://|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?=)`)

func (l *loader) readEnvironment(environ []string) error {
	known := settingNames()
	for _, pair := range environ {
		variable, text, _ := strings.Cut(pair, "=")
		if name, ok := plainVariables[variable]; ok {
			l.offer(name, value{text, variable, fromPlainVariable})
			continue
		}
		rest, ours := strings.CutPrefix(variable, variablePrefix)
		if !ours || kubernetesVariable.MatchString(pair) {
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
