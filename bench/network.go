//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/firn/firn/internal/firnpb"
)

const connections = 50

const nginxConfig = `daemon off; worker_processes auto; pid nginx.pid; error_log stderr; events {}
http {
	access_log off; keepalive_requests 1000000000;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server { listen %s; location / { default_type application/json; return 200 '%s'; } }
}`

func (l *lab) wrk(name, url string) *contender { return l.wrkWith(connections, name, url) }

func (l *lab) wrkWith(connections int, name, url string) *contender {
	get(url)
	return &contender{name: name, measure: func() sample {
		out := l.output("wrk", "-t1", "-c"+strconv.Itoa(connections), "-d1s", "--latency", url)
		if strings.Contains(out, "Non-2xx") || strings.Contains(out, "Socket errors") {
			panic(out)
		}
		p99 := must(time.ParseDuration(regexp.MustCompile(`\s99%\s+(\S+)`).FindStringSubmatch(out)[1]))
		return sample{ns: 1e9 / figure(`Requests/sec:\s*([\d.]+)`, out), p99: float64(p99), allocs: -1, requests: figure(`(\d+) requests in`, out)}
	}}
}

// timed adds the server's CPU to a load's samples. The rate alone may only measure the load generator.
func (p process) timed(load *contender) *contender {
	return &contender{name: load.name, measure: func() sample {
		before := cpuNs(strconv.Itoa(p.pid))
		s := load.measure()
		s.serverCPU = (cpuNs(strconv.Itoa(p.pid)) - before) / s.requests
		return s
	}}
}

// cpuNs returns how long the threads of a process and of its children have run, in user and kernel mode.
func cpuNs(pid string) (ns float64) {
	for _, thread := range must(filepath.Glob("/proc/" + pid + "/task/*")) {
		ns += figure(`^(\d+)`, string(must(os.ReadFile(thread+"/schedstat"))))
	}
	for _, child := range childrenOf(pid) {
		ns += cpuNs(child)
	}
	return ns
}

func childrenOf(pid string) (children []string) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/status")) {
		if status, err := os.ReadFile(path); err == nil && strings.Contains(string(status), "\nPPid:\t"+pid+"\n") {
			children = append(children, filepath.Base(filepath.Dir(path)))
		}
	}
	return children
}

func httpRows(l *lab) {
	server, bare := l.serveFirnWithKey("--width", "16"), "http://"+l.servePeer("http")
	nginx, dir := freeAddress(), l.newDir()
	check(os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, nginx, sampleReply), 0o600))
	master := l.spawn(nginx, "/usr/sbin/nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")

	narrow := l.serveOnOneThread("--width", "16")

	one, bareOne := server.timed(l.wrk("", server.url("/v1/snowflake"))), l.wrk("net/http", bare+"/one")
	static := master.timed(l.wrk("nginx return 200", "http://"+nginx))
	bareBatch := l.wrk("net/http with strconv", bare+"/batch")
	// The key starts where snowflake IDs are, so that its replies are as long as the peer's.
	l.output(l.binary, "keys", "advance", benchKey, "--to", "924058421234567168", "--store", server.storeURL)
	l.compare(
		comparison{path: "HTTP, one ID", firn: one, peer: bareOne, atLeast: 1.4},
		comparison{path: "HTTP, one ID, p99", firn: one, peer: bareOne, atLeast: 1, ofP99: true},
		comparison{path: "HTTP, one ID", firn: one, peer: static, atLeast: 0.75},
		comparison{path: "HTTP, one ID, server's CPU", firn: one, peer: static, atLeast: 1, ofCPU: true},
		comparison{path: "HTTP, one ID, server's CPU on one thread", firn: narrow.timed(l.wrk("", narrow.url("/v1/snowflake"))), peer: static, ofCPU: true},
		comparison{path: "HTTP, 1,000 IDs, width 16", firn: l.wrk("", server.url("/v1/snowflake?count=1000")), peer: bareBatch, atLeast: 1.2},
		comparison{path: "HTTP, 1,000 IDs, segment key", firn: l.wrk("", server.url("/v1/segment/"+benchKey+"?count=1000")), peer: bareBatch, atLeast: 1.2},
	)
}

func (l *lab) serveRedis(args ...string) (address string, server process) {
	address = freeAddress()
	host, port, _ := net.SplitHostPort(address)
	return address, l.spawn(address, "redis-server", append([]string{"--bind", host, "--port", port, "--dir", l.newDir(), "--save", ""}, args...)...)
}

func (l *lab) redisBenchmark(name, address string, pipeline, requests int) *contender {
	host, port, _ := net.SplitHostPort(address)
	return &contender{name: name, measure: func() sample {
		before := cpuTime(syscall.RUSAGE_CHILDREN)
		out := l.output("redis-benchmark", "-h", host, "-p", port, "-t", "incr", "--csv",
			"-c", strconv.Itoa(connections), "-P", strconv.Itoa(pipeline), "-n", strconv.Itoa(requests))
		ns := 1e9 / figure(`"INCR","([\d.]+)"`, out)
		return sample{ns: ns, allocs: -1, requests: float64(requests), clientBusy: float64(cpuTime(syscall.RUSAGE_CHILDREN)-before) / (ns * float64(requests))}
	}}
}

func respRows(l *lab) {
	server, narrow := l.serveFirnWithKey(), l.serveOnOneThread()
	durable, _ := l.serveRedis("--appendonly", "yes", "--appendfsync", "always")
	volatile, redis := l.serveRedis()
	for _, load := range []struct {
		path               string
		pipeline, requests int
	}{{"INCR", 1, 50_000}, {"INCR, -P 16", 16, 600_000}} {
		ours := server.timed(l.redisBenchmark("", server.resp, load.pipeline, load.requests))
		theirs := redis.timed(l.redisBenchmark("Redis, no persistence", volatile, load.pipeline, load.requests))
		l.compare(
			comparison{path: load.path, firn: ours, peer: l.redisBenchmark("Redis, appendfsync always", durable, load.pipeline, load.requests), atLeast: 1.3},
			comparison{path: load.path, firn: ours, peer: theirs, atLeast: 0.95},
			comparison{path: load.path + ", server's CPU", firn: ours, peer: theirs, atLeast: 1, ofCPU: true},
			comparison{path: load.path + ", server's CPU on one thread", firn: narrow.timed(l.redisBenchmark("", narrow.resp, load.pipeline, load.requests)), peer: theirs, ofCPU: true},
		)
		var busy []float64
		for _, s := range ours.samples {
			busy = append(busy, s.clientBusy)
		}
		l.observe("redis-benchmark's own use of its one core, against Firn: "+load.path, "", "%.0f%%", 100*median(busy))
	}
}

func (l *lab) grpcCaller(name, address string) *contender {
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	l.atSectionEnd(func() { check(conn.Close()) })
	service := firnpb.NewIDServiceClient(conn)
	calls := loopingFor(time.Second/2, name, connections, func(n int) {
		for range n {
			must(service.Snowflake(l.ctx, &firnpb.SnowflakeRequest{}))
		}
	})
	return &contender{name: name, measure: func() sample { return sample{ns: calls.measure().ns, allocs: -1} }}
}

func grpcRows(l *lab) {
	server := l.serveFirnWithKey()
	remote := l.connect(server)
	l.compare(
		comparison{path: "gRPC, one ID", firn: l.grpcCaller("", server.grpc), peer: l.grpcCaller("an empty grpc-go handler", l.servePeer("grpc")), atLeast: 0.9},
		comparison{path: "client on local ranges", firn: looping("", 1, l.keyLoop(must(remote.LocalKey(benchKey)))), atLeast: 0.8,
			peer: looping("an in-process segment key", 1, l.keyLoop(l.createKey(l.open(l.newStoreURL()))))},
	)
}
