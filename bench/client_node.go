//go:build linux

package main

import (
	"path/filepath"
	"strconv"
)

func init() { sections = append(sections, section{"node", nodeRows}) }

// nodeRows builds clients/node outside the checkout, and runs its benchmark.
func nodeRows(l *lab) {
	const build = `tar -C ../clients/node --exclude=node_modules --exclude=dist -c . | tar -C "$0" -x
		cd "$0"; npm ci; npm run build
		cd bench; npm install`
	dir := l.newDir()
	l.output("sh", "-ec", build, dir)
	server := l.serveFirnWithKey("--width", "16")
	l.addMeasured(l.output("node", filepath.Join(dir, "bench", "bench.mjs"), server.url(""), benchKey, strconv.Itoa(l.rounds)))
}
