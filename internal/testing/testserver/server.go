// Package testserver starts real database servers on loopback for tests.
//
// Most tests want a new, empty store on a server that the whole package shares:
//
//	url := testserver.Shared(t, testserver.Postgres).URL(t)
//
// A test that kills or reconfigures its server calls [Start] instead. No
// TestMain is needed: servers and their files go when the test binary ends,
// however it ends.
package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// A Kind is one product that can be a store.
type Kind string

// The kinds. SQLite is here so that one loop covers every store; it has no
// process and no address.
const (
	SQLite    Kind = "sqlite"
	MySQL     Kind = "mysql"
	MariaDB   Kind = "mariadb"
	Postgres  Kind = "postgres"
	ZooKeeper Kind = "zookeeper"
	Etcd      Kind = "etcd"
	Redis     Kind = "redis"
)

// SQLKinds lists the SQL databases.
func SQLKinds() []Kind { return []Kind{SQLite, MySQL, MariaDB, Postgres} }

// Kinds lists every kind.
func Kinds() []Kind { return append(SQLKinds(), ZooKeeper, Etcd, Redis) }

// patience bounds every wait. It is long because test machines are busy.
const patience = 3 * time.Minute

// A Server is one running server.
type Server struct {
	Kind Kind
	Addr string // host:port
	Dir  string // holds its data, in the folder "data", and its log

	command []string
	owner   *account // nil: the current user
	reaper  *reaper

	mu      sync.Mutex
	process *os.Process
	exited  chan struct{}
}

var shared sync.Map // Kind to *sharedServer

type sharedServer struct {
	once   sync.Once
	server *Server
	err    error
}

// Shared returns the test binary's one server of a kind, starting it on first
// use. Tests must not kill it or change its settings.
func Shared(t testing.TB, kind Kind) *Server {
	t.Helper()
	program := serverProgram(t, kind)
	entry, _ := shared.LoadOrStore(kind, new(sharedServer))
	s := entry.(*sharedServer)
	s.once.Do(func() { s.server, s.err = start(kind, program, nil) })
	if s.err != nil {
		t.Fatal(s.err)
	}
	return s.server
}

// Start starts a server for this test alone. The settings are further
// command-line arguments, or for ZooKeeper lines of zoo.cfg.
func Start(t testing.TB, kind Kind, settings ...string) *Server {
	t.Helper()
	s, err := start(kind, serverProgram(t, kind), settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.remove)
	return s
}

func start(kind Kind, program string, settings []string) (*Server, error) {
	if kind == SQLite {
		return &Server{Kind: kind}, nil
	}
	s, err := newServer(kind)
	if err != nil {
		return nil, err
	}
	if err = s.prepare(program, settings); err == nil {
		err = s.run()
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func newServer(kind Kind) (*Server, error) {
	// Not t.TempDir: a shared server outlives its first test, and socket paths must be short.
	dir, err := os.MkdirTemp("", "firn-"+string(kind)+"-")
	if err != nil {
		return nil, err
	}
	s := &Server{Kind: kind, Addr: FreeAddr(), Dir: dir}
	signal := "KILL"
	if kind == Postgres {
		signal = "QUIT" // takes the backends with it
	}
	s.reaper, err = startReaper(dir, signal)
	return s, err
}

func (s *Server) run() error {
	if err := s.launch(s.command); err != nil {
		return err
	}
	return s.await(s.probe)
}

func (s *Server) launch(command []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	log, err := os.OpenFile(filepath.Join(s.Dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, log, log
	detach(cmd, s.owner)
	if err := cmd.Start(); err != nil {
		return err
	}
	s.reaper.watch(cmd.Process.Pid)
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		if err := cmd.Wait(); err != nil {
			s.noteExit(err)
		}
		s.reaper.watch(0)
		close(exited)
	}()
	return nil
}

func (s *Server) noteExit(cause error) {
	if log, err := os.OpenFile(filepath.Join(s.Dir, "log"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		defer log.Close()
		fmt.Fprintln(log, "the process ended:", cause)
	}
}

// setUp runs a command that prepares the data folder. If it fails the server
// will not start, and the log that is then shown says why.
func (s *Server) setUp(command ...string) error {
	if err := s.launch(command); err != nil {
		return err
	}
	select {
	case <-s.exited:
		return nil
	case <-time.After(patience):
		return s.failure(fmt.Errorf("%s did not finish", command[0]))
	}
}

func (s *Server) await(probe func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		err := probe()
		if err == nil {
			return nil
		}
		if !s.Running() || time.Now().After(deadline) {
			return s.failure(err)
		}
	}
}

func (s *Server) failure(err error) error {
	log, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
	return fmt.Errorf("%s on %s did not start: %w; its log ends:\n%s", s.Kind, s.Addr, err, log[max(0, len(log)-3000):])
}

// Running reports whether the server's process is alive.
func (s *Server) Running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.exited:
		return false
	default:
		return s.process != nil
	}
}

// Kill ends the server as kill -9 does and waits until it is gone. Its data stays.
func (s *Server) Kill() {
	if !s.Running() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	killWithChildren(s.process)
	<-s.exited
}

// Restart kills the server if it runs, starts it on the same port and data,
// and waits until it answers.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	if s.Kind == SQLite {
		return
	}
	s.Kill()
	err := s.run()
	// PostgreSQL refuses to start until the last killed backend has let go of its shared memory.
	for tries := 0; err != nil && s.Kind == Postgres && !s.Running() && tries < 100; tries++ {
		time.Sleep(100 * time.Millisecond)
		err = s.run()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (s *Server) remove() {
	s.Kill()
	if s.reaper != nil {
		s.reaper.finish()
	}
}

func (s *Server) data() string { return filepath.Join(s.Dir, "data") }

func join(command []string, more ...string) []string { return slices.Concat(command, more) }
