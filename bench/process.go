//go:build linux

package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A process is a server on loopback that lives until its section ends.
type process struct {
	pid  int
	stop func()
}

// A firnServer is the real binary, with its metrics on as always.
type firnServer struct {
	process
	storeURL, http, grpc, resp string
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// spawn starts a program and waits until it accepts connections at address.
func (l *lab) spawn(address, program string, args ...string) process {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), l.env...)
	cmd.Stderr = must(os.CreateTemp(l.dir, "stderr"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	check(cmd.Start())
	p := process{cmd.Process.Pid, sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})}
	l.atSectionEnd(p.stop)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			check(conn.Close())
			return p
		}
	}
	panic(fmt.Sprintf("%s does not listen: %s", program, must(os.ReadFile(cmd.Stderr.(*os.File).Name()))))
}

func (l *lab) buildFirn() string {
	if l.binary == "" {
		l.binary = filepath.Join(l.dir, "firn")
		log.Println("building firn")
		l.output("go", "build", "-C", "..", "-o", l.binary, "./cmd/firn")
	}
	return l.binary
}

func (l *lab) serveFirn(storeURL string, args ...string) firnServer {
	s := firnServer{storeURL: storeURL, http: freeAddress(), grpc: freeAddress(), resp: freeAddress()}
	s.process = l.spawn(s.http, l.buildFirn(), append([]string{"serve", "--store", storeURL, "--http", s.http, "--grpc", s.grpc, "--resp", s.resp}, args...)...)
	get(s.url("/v1/snowflake"))
	return s
}

func (l *lab) serveFirnWithKey(args ...string) firnServer {
	url := l.newStoreURL()
	l.createKey(l.open(url))
	return l.serveFirn(url, args...)
}

// serveOnOneThread runs Firn as Redis runs, which shows what waking a second thread costs.
func (l *lab) serveOnOneThread(args ...string) firnServer {
	l.env = []string{"GOMAXPROCS=1"}
	defer func() { l.env = nil }()
	return l.serveFirnWithKey(args...)
}

func (s firnServer) url(path string) string { return "http://" + s.http + path }

func (l *lab) servePeer(kind string) (address string) {
	address = freeAddress()
	l.spawn(address, must(os.Executable()), "-peer", kind, address)
	return address
}

func (l *lab) output(program string, args ...string) string {
	out, err := exec.CommandContext(l.ctx, program, args...).CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%s: %v: %s", program, err, out))
	}
	return string(out)
}

func get(url string) string {
	reply := must(http.Get(url)) //nolint:bodyclose // closed on the next line
	defer reply.Body.Close()
	body := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode != http.StatusOK {
		panic(fmt.Sprintf("%s: %s: %s", url, reply.Status, body))
	}
	return body
}

// figure returns the number that the first group of a pattern finds in text.
func figure(pattern, text string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		panic(fmt.Sprintf("no %s in: %s", pattern, text))
	}
	return must(strconv.ParseFloat(match[1], 64))
}

func (p process) residentMB() float64 { return p.statusMB("VmRSS") }
func (p process) peakMB() float64     { return p.statusMB("VmHWM") }

func (p process) statusMB(field string) float64 {
	return figure(field+`:\s*(\d+) kB`, string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))))) * 1024 / 1e6
}
