//go:build linux

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// A postgres is a server with its default settings, so each commit waits for the disk.
type postgres struct {
	lab      *lab
	bin, url string
}

func (l *lab) servePostgres() postgres {
	installed := must(filepath.Glob("/usr/lib/postgresql/*/bin"))
	if len(installed) == 0 {
		panic("PostgreSQL is missing; run scripts/install-tools")
	}
	address, dir := freeAddress(), must(os.MkdirTemp("", "firn-bench-postgres"))
	l.atSectionEnd(func() { check(os.RemoveAll(dir)) })
	p := postgres{l, installed[len(installed)-1], "postgres://postgres@" + address + "/postgres?sslmode=disable"}

	as := []string{"--pdeathsig=TERM"}
	if os.Getuid() == 0 { // PostgreSQL refuses root
		l.output("chown", "nobody", dir)
		as = append(as, "--reuid=nobody")
	}
	host, port, _ := net.SplitHostPort(address)
	l.output("setpriv", append(as, p.program("initdb"), "-D", dir, "-U", "postgres", "-A", "trust", "-E", "UTF8")...)
	l.spawn(address, "setpriv", append(as, p.program("postgres"), "-D", dir, "-h", host, "-p", port, "-k", dir)...)
	for exec.CommandContext(l.ctx, p.program("pg_isready"), "-d", p.url).Run() != nil {
		check(l.ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
	return p
}

func (p postgres) program(name string) string { return filepath.Join(p.bin, name) }

func (p postgres) run(statement string) {
	p.lab.output(p.program("psql"), "-X", "-c", statement, p.url)
}

// pgbench repeats a statement on some connections.
func (p postgres) pgbench(name, statement string, clients int, flags ...string) *contender {
	script := filepath.Join(p.lab.newDir(), "script.sql")
	check(os.WriteFile(script, []byte(statement), 0o600))
	return &contender{name: name, measure: func() sample {
		out := p.lab.output(p.program("pgbench"), append(flags, "-n", "-T", "2", "-c", strconv.Itoa(clients), "-f", script, p.url)...)
		return sample{ns: 1e9 / figure(`tps = ([\d.]+)`, out), allocs: -1}
	}}
}
