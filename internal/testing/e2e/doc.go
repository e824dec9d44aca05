// Package e2e tests the firn binary as users run it. It holds only tests, which
// share one build of the binary and run it on machines of their own: a new home
// folder, no settings from the environment, and free loopback ports.
package e2e
