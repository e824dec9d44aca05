//go:build linux

package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

func init() { sections = append(sections, section{"java", javaRows}) }

// javaRows runs the programs in clients/java/bench, which it builds in a copy.
func javaRows(l *lab) {
	source := filepath.Join(l.newDir(), "java")
	check(os.CopyFS(source, os.DirFS("../clients/java")))
	l.output("mvn", "--batch-mode", "--quiet", "--file", source, "-Pbench", "--projects", "bench", "--also-make", "-Dmaven.test.skip", "package")

	server, database := l.serveFirnWithKey("--width", "16"), l.servePostgres()
	database.run("CREATE TABLE cosid (name text PRIMARY KEY, last_max_id bigint NOT NULL); INSERT INTO cosid VALUES ('bench.ids', 0)")
	target := filepath.Join(source, "bench", "target")
	options := []string{
		"-cp", filepath.Join(target, "classes") + ":" + filepath.Join(target, "dependency", "*"),
		"-Dfirn.server=" + server.url(""), "-Dfirn.key=" + benchKey, fmt.Sprint("-Dfirn.pid=", server.pid),
		"-Dcosid.database=jdbc:postgresql://" + must(url.Parse(database.url)).Host + "/postgres?user=postgres",
	}
	rounds := strconv.Itoa(l.rounds)
	for _, program := range [][]string{{"bench.Compare", rounds, "1"}, {"bench.Compare", rounds, "2"}, {"io.github.firn.firn.Steady"}} {
		l.addMeasured(l.output("java", slices.Concat(options, program)...))
	}
}
