package testserver

import (
	"net"
	"strings"
	"sync"
	"testing"
)

// A Proxy stands for the network between a client and a server on loopback.
type Proxy struct {
	Addr string // where clients connect

	target string
	pumps  sync.WaitGroup

	mu      sync.Mutex
	leadsTo string // target, until Redirect
	fault   fault
	links   map[*link]struct{}
}

type fault int

const (
	healthy fault = iota
	cut
	blackhole
)

// A link is one client's connection.
type link struct {
	client, server net.Conn
	dead           bool // it was open during a blackhole; guarded by Proxy.mu
}

// NewProxy starts a proxy to target, a host:port, until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String(), target: target, leadsTo: target, links: make(map[*link]struct{})}
	p.pumps.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.pumps.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
		p.pumps.Wait()
	})
	return p
}

// Route returns the URL or DSN with the proxy's address in place of the target's.
func (p *Proxy) Route(url string) string { return strings.Replace(url, p.target, p.Addr, 1) }

// Cut resets every connection, and each new one, until Heal.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = cut
	for l := range p.links {
		l.reset()
	}
}

// Blackhole drops all traffic without a word, until Heal. The connections it
// touched stay silent for good, as after a firewall has forgotten them, so a
// client recovers only by giving up on them.
func (p *Proxy) Blackhole() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = blackhole
	for l := range p.links {
		l.dead = true
	}
}

// Redirect resets every connection and sends new ones to addr, as when a virtual IP moves in a failover.
func (p *Proxy) Redirect(addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leadsTo = addr
	for l := range p.links {
		l.reset()
	}
}

// Heal ends every fault.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = healthy
}

// Connections counts the client connections that are open.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.links)
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	addr := p.leadsTo
	p.mu.Unlock()
	server, err := net.DialTimeout("tcp", addr, probeTimeout)
	if err != nil {
		client.Close()
		return
	}
	l := &link{client: client, server: server}
	p.mu.Lock()
	l.dead = p.fault == blackhole
	if p.fault == cut || p.leadsTo != addr {
		l.reset()
	}
	p.links[l] = struct{}{}
	p.mu.Unlock()

	p.pumps.Go(func() {
		p.pump(l, client, server)
		if !p.isDead(l) {
			client.Close()
		}
	})
	p.pump(l, server, client)
	client.Close()
	server.Close()
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}

func (p *Proxy) pump(l *link, to, from net.Conn) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		if p.isDead(l) {
			continue
		}
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}

func (p *Proxy) isDead(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return l.dead
}

func (l *link) reset() {
	_ = l.client.(*net.TCPConn).SetLinger(0) // fails only if it is closed already
	l.client.Close()
	l.server.Close()
}
