//go:build linux

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const memoryCapMB = 256

// A cappedServer is killed once it passes memoryCapMB. A watchdog stands in for a cgroup, which would need root.
// Four times a second it adds the server's highest resident memory so far to what the kernel holds in its sockets.
type cappedServer struct {
	firnServer
	tls     *tls.Config // nil without TLS
	end     func()
	clients []io.Closer // closed by end

	// These are final after end.
	peakMB, peakSocketsMB float64
	killed                bool
}

func (l *lab) serveCapped(secure bool, args ...string) *cappedServer {
	s := &cappedServer{firnServer: firnServer{storeURL: l.newStoreURL(), http: freeAddress(), grpc: freeAddress(), resp: freeAddress()}}
	l.createKey(l.open(s.storeURL))
	if secure {
		var file string
		file, s.tls = l.newCertificate()
		args = append(args, "--tls-cert", file, "--tls-key", file)
	}
	s.process = l.spawn(s.resp, l.buildFirn(), append([]string{"serve", "--store", s.storeURL, "--http", s.http, "--grpc", s.grpc, "--resp", s.resp}, args...)...)
	must(s.asking("HTTP", 1)())

	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		s.watch(ending)
		check(syscall.Kill(s.pid, syscall.SIGKILL))
	}()
	s.end = sync.OnceFunc(func() {
		close(ending)
		<-ended
		s.stop()
		for _, client := range s.clients {
			client.Close()
		}
	})
	l.atSectionEnd(s.end)
	return s
}

func (s *cappedServer) watch(ending <-chan struct{}) {
	for last := false; !last && !s.killed; {
		select {
		case <-ending:
			last = true
		case <-time.After(250 * time.Millisecond):
		}
		sockets := s.socketsMB()
		s.peakMB, s.peakSocketsMB = max(s.peakMB, s.process.peakMB()+sockets), max(s.peakSocketsMB, sockets)
		s.killed = s.peakMB > memoryCapMB
	}
}

func (s *cappedServer) memory() string {
	if s.killed {
		return fmt.Sprintf("**killed** at %.0f MB, of which %.0f in sockets", s.peakMB, s.peakSocketsMB)
	}
	return fmt.Sprintf("at most %.0f MB, with up to %.0f in sockets", s.peakMB, s.peakSocketsMB)
}

// socketsMB returns what waits in the server's sockets, in both directions.
func (s *cappedServer) socketsMB() float64 {
	var ports []string
	for _, address := range []string{s.http, s.grpc, s.resp} {
		ports = append(ports, fmt.Sprintf("0100007F:%04X", must(net.ResolveTCPAddr("tcp", address)).Port))
	}
	var bytes int64
	for line := range strings.Lines(string(must(os.ReadFile("/proc/net/tcp")))) {
		if fields := strings.Fields(line); slices.Contains(ports, fields[1]) {
			for queue := range strings.SplitSeq(fields[4], ":") {
				bytes += must(strconv.ParseInt(queue, 16, 64))
			}
		}
	}
	return float64(bytes) / 1e6
}

// newCertificate returns a file with a certificate and its key, and the settings of a client that trusts it.
func (l *lab) newCertificate() (file string, client *tls.Config) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	client = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1", NextProtos: []string{"h2", "http/1.1"}}
	client.RootCAs.AppendCertsFromPEM(text)
	file = filepath.Join(l.newDir(), "tls.pem")
	check(os.WriteFile(file, append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})...), 0o600))
	return file, client
}
