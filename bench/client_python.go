//go:build linux

package main

import (
	"path/filepath"
	"strconv"
)

func init() { sections = append(sections, section{"python", pythonRows}) }

// pythonRows installs the client and its peer beside the benchmark, where Python finds them.
func pythonRows(l *lab) {
	server, dir := l.serveFirnWithKey("--width", "16"), l.newDir()
	l.output("python3", "-m", "pip", "install", "--quiet", "--target", dir, "../clients/python", "snowflake-id==1.0.2")
	l.output("cp", "../clients/python/bench/measure.py", dir)
	l.addMeasured(l.output("python3", filepath.Join(dir, "measure.py"), server.url(""), benchKey, strconv.Itoa(l.rounds)))
}
