package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/firn/firn"
)

// A server is a running "firn serve". It is killed when the test ends.
type server struct {
	URL        string // such as http://127.0.0.1:41234; empty if HTTP is off
	GRPC, RESP string // host:port, or empty
	Process    *os.Process
	Client     *http.Client // trusts the certificate of machine.Certificate

	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	exited         chan struct{}
}

// Serve starts "firn serve args..." and waits until it answers.
func (m *machine) Serve(args ...string) *server {
	m.t.Helper()
	return m.Start(m.Command(append([]string{"serve"}, args...)...)).Await()
}

// Start starts a prepared "firn serve" and does not wait.
func (m *machine) Start(cmd *exec.Cmd) *server {
	m.t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 64, TLSClientConfig: &tls.Config{RootCAs: testAuthority()}}
	s := &server{t: m.t, cmd: cmd, exited: make(chan struct{}), Client: &http.Client{Transport: transport, Timeout: patience}}
	cmd.Stdout, cmd.Stderr = &s.stdout, &s.stderr
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	s.Process = cmd.Process
	go func() {
		_ = cmd.Wait() // Wait reports the exit code
		close(s.exited)
	}()
	m.t.Cleanup(func() {
		s.Kill()
		transport.CloseIdleConnections()
		if m.t.Failed() {
			m.t.Logf("log of server %d (%v):\n%s", s.Process.Pid, cmd.ProcessState, abridge(s.Log(), 16_000))
		}
	})
	return s
}

var bannerAddress = regexp.MustCompile(`(?m)^  (http|grpc|resp) +(\S+)$`)

// Started waits until the server is ready or has ended, and reports whether it is ready.
func (s *server) Started() bool {
	s.t.Helper()
	eventually(s.t, "the server is ready", func() bool { return !s.Running() || strings.HasSuffix(s.Banner(), "\n\n") })
	return s.Running()
}

// Await waits until the server has printed its addresses, and reads them.
func (s *server) Await() *server {
	s.t.Helper()
	if !s.Started() {
		s.t.Fatalf("the server ended with exit code %d", s.Wait())
	}
	for _, match := range bannerAddress.FindAllStringSubmatch(s.Banner(), -1) {
		*map[string]*string{"http": &s.URL, "grpc": &s.GRPC, "resp": &s.RESP}[match[1]] = match[2]
	}
	return s
}

// Banner returns the server's standard output so far.
func (s *server) Banner() string { return s.stdout.String() }

// Log returns the server's standard error so far.
func (s *server) Log() string { return s.stderr.String() }

// Addr returns the host:port of the HTTP listener.
func (s *server) Addr() string { return s.URL[strings.LastIndex(s.URL, "/")+1:] }

// Running reports whether the process is alive.
func (s *server) Running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process to end and returns its exit code.
func (s *server) Wait() int {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Fatal("the server did not end")
	}
	return s.cmd.ProcessState.ExitCode()
}

// Kill ends the server as kill -9 does.
func (s *server) Kill() {
	_ = s.Process.Kill() // it may have ended already
	<-s.exited
}

// Terminate sends SIGTERM and does not wait.
func (s *server) Terminate() {
	s.t.Helper()
	if runtime.GOOS == "windows" {
		s.t.Skip("Windows has no SIGTERM")
	}
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
}

// Stop drains the server, which has to end well.
func (s *server) Stop() {
	s.t.Helper()
	s.Terminate()
	if code := s.Wait(); code != 0 {
		s.t.Fatalf("the server ended with exit code %d", code)
	}
}

// A reply is a whole HTTP response.
type reply struct {
	Status int
	Header http.Header
	Body   string
}

// Try sends a request with headers given as "Name: value". Any goroutine may call it.
func (s *server) Try(method, path, body string, headers ...string) (reply, error) {
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}, err
}

// Do is Try for a request that has to get a reply.
func (s *server) Do(method, path, body string, headers ...string) reply {
	s.t.Helper()
	r, err := s.Try(method, path, body, headers...)
	if err != nil {
		s.t.Fatal(err)
	}
	return r
}

// Get is Do for a GET.
func (s *server) Get(path string, headers ...string) reply {
	s.t.Helper()
	return s.Do(http.MethodGet, path, "", headers...)
}

// TryIDs takes IDs from a /v1 route. Any goroutine may call it.
func (s *server) TryIDs(path string, headers ...string) ([]firn.ID, error) {
	r, err := s.Try(http.MethodGet, path, "", headers...)
	if err != nil {
		return nil, err
	}
	if r.Status != http.StatusOK {
		return nil, fmt.Errorf("GET %s: status %d: %s", path, r.Status, r.Body)
	}
	var body struct{ IDs []firn.ID }
	err = json.Unmarshal([]byte(r.Body), &body)
	return body.IDs, err
}

// IDs is TryIDs for a request that has to succeed.
func (s *server) IDs(path string, headers ...string) []firn.ID {
	s.t.Helper()
	ids, err := s.TryIDs(path, headers...)
	if err != nil {
		s.t.Fatal(err)
	}
	return ids
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
