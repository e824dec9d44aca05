package e2e

import "testing"

// drivers gives, for each language, the command line of a program that puts its client under the scenarios' control.
var drivers = map[string]func(*testing.T) []string{}
