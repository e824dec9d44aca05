package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/firn/firn"
)

// drivers gives, for each language, the command line of a program that puts its client under the
// scenarios' control. It reads an [order] from each line of its input, and prints an [outcome] as one line.
// At the end of its input it returns from main, and leaves the client open.
var drivers = map[string]func(*testing.T) []string{}

// inProcessDrivers has the clients that need no such program.
var inProcessDrivers = map[string]func(*testing.T) clientDriver{}

func clientLanguages() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(drivers)), maps.Keys(inProcessDrivers))))
}

// A clientDriver carries out one order at a time, on any goroutine.
type clientDriver interface {
	carryOut(order) outcome
}

// An order is one step of a scenario. Each field's comment names the operations that have it.
type order struct {
	Op string `json:"op"` // connect, check, take, label, decode, bounds, drop or close

	// connect, which closes any earlier client and contacts no server
	Servers   []string `json:"servers,omitempty"`
	Addresses []string `json:"-"` // the same servers, for gRPC
	Token     string   `json:"token,omitempty"`
	Space     string   `json:"space,omitempty"`
	CA        string   `json:"ca,omitempty"` // a PEM file
	TimeoutMs int64    `json:"timeout_ms,omitempty"`
	MaxAgeMs  *int64   `json:"max_age_ms,omitempty"`

	// take, in which each of Threads makes Calls calls at once, for one ID or for Batch
	Key     string `json:"key,omitempty"` // also label; empty for snowflake IDs
	Calls   int    `json:"calls,omitempty"`
	Threads int    `json:"threads,omitempty"`
	Batch   *int   `json:"batch,omitempty"`
	Async   bool   `json:"async,omitempty"` // where the language has a second way to call
	Labels  bool   `json:"labels,omitempty"`

	ID     firn.ID `json:"id,omitzero"`       // label and decode
	FromMs int64   `json:"from_ms,omitempty"` // bounds
	ToMs   int64   `json:"to_ms,omitempty"`
}

// An outcome is a driver's answer to an order.
type outcome struct {
	// invalid, unauthorized, unavailable, unknown_key, halted, exhausted, mismatch or closed, by the error's type; or else other
	Error   string `json:"error"`
	Message string `json:"message"`

	Space    string      `json:"space"`
	IDs      [][]firn.ID `json:"ids"` // of each thread, in the order taken
	Labels   [][]string  `json:"labels"`
	Label    string      `json:"label"`
	UnixMs   int64       `json:"unix_ms"`
	Worker   int64       `json:"worker"`
	Sequence int64       `json:"sequence"`
	Lowest   firn.ID     `json:"lowest"`
	Highest  firn.ID     `json:"highest"`
}

// A driverProgram is a running driver.
type driverProgram struct {
	process *os.Process
	orders  io.WriteCloser
	replies *bufio.Reader
	exited  chan error
}

func startDriver(t *testing.T, language string) clientDriver {
	t.Helper()
	if start := inProcessDrivers[language]; start != nil {
		return start(t)
	}
	line := drivers[language](t)
	cmd := newMachine(t).Program(line[0], line[1:]...)
	cmd.Env = os.Environ() // a toolchain may need the real home folder
	var log syncBuffer
	cmd.Stderr = &log
	orders, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	replies, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	p := &driverProgram{cmd.Process, orders, bufio.NewReader(replies), make(chan error, 1)}
	go func() { p.exited <- cmd.Wait() }()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("log of the %s driver:\n%s", language, abridge(log.String(), 8000))
		}
	})
	return p
}

func (p *driverProgram) carryOut(o order) (result outcome) {
	defer time.AfterFunc(patience, func() { _ = p.process.Kill() }).Stop()
	var line []byte
	err := json.NewEncoder(p.orders).Encode(o)
	if err == nil {
		line, err = p.replies.ReadBytes('\n')
	}
	if err == nil {
		err = json.Unmarshal(line, &result)
	}
	if err != nil {
		return outcome{Error: "other", Message: fmt.Sprintf("the driver died, hung or printed %.200q: %v", line, err)}
	}
	return result
}

// A drivenClient is a client in a scenario. Its methods fail the test on any other outcome than the one they expect.
type drivenClient struct {
	clientDriver
	t *testing.T
}

// An endpoint is where a server, or something that poses as one, listens.
type endpoint struct{ URL, GRPC string }

func (s *server) endpoint() endpoint { return endpoint{s.URL, s.GRPC} }

// connect makes a new client. Unless the settings have a timeout, it gets one that a busy machine does not use up.
func (c drivenClient) connect(settings order, servers ...endpoint) {
	c.t.Helper()
	settings.Op = "connect"
	if settings.TimeoutMs == 0 {
		settings.TimeoutMs = (patience / 2).Milliseconds()
	}
	for _, s := range servers {
		settings.Servers, settings.Addresses = append(settings.Servers, s.URL), append(settings.Addresses, s.GRPC)
	}
	c.must(settings)
}

func maxAge(d time.Duration) order { return order{MaxAgeMs: new(d.Milliseconds())} }

func (c drivenClient) must(o order) outcome {
	c.t.Helper()
	result := c.carryOut(o)
	if result.Error != "" {
		c.t.Fatalf("%s: %s: %s", o, result.Error, result.Message)
	}
	return result
}

// take returns the IDs of all threads.
func (c drivenClient) take(o order) []firn.ID {
	c.t.Helper()
	o.Op = "take"
	ids, each := slices.Concat(c.must(o).IDs...), 1
	if o.Batch != nil {
		each = *o.Batch
	}
	if want := each * max(o.Calls, 1) * max(o.Threads, 1); len(ids) != want {
		c.t.Fatalf("%s: got %d IDs, want %d", o, len(ids), want)
	}
	return ids
}

func (c drivenClient) next(key string) firn.ID {
	c.t.Helper()
	return c.take(order{Key: key})[0]
}

// refuses returns the message of an order's error, which has to be of one of the kinds. An order without Op takes IDs.
func (c drivenClient) refuses(o order, kinds ...string) string {
	c.t.Helper()
	if o.Op == "" {
		o.Op = "take"
	}
	result := c.carryOut(o)
	if !slices.Contains(kinds, result.Error) || result.Message == "" {
		c.t.Fatalf("%s: got %.300v, want an error of kind %q", o, fmt.Sprint(result), kinds)
	}
	return result.Message
}

// drain takes single IDs until that fails, as it has to, with an error of the kind.
func (c drivenClient) drain(key, kind string) (ids []firn.ID) {
	c.t.Helper()
	for len(ids) < 100_000 {
		result := c.carryOut(order{Op: "take", Key: key})
		if result.Error == kind {
			return ids
		} else if result.Error != "" {
			c.t.Fatalf("after %d IDs: %s: %s; want %s", len(ids), result.Error, result.Message, kind)
		}
		ids = append(ids, result.IDs[0]...)
	}
	c.t.Fatalf("%d IDs of %q, and no %s", len(ids), key, kind)
	return nil
}

func (o order) String() string {
	text, _ := json.Marshal(o) // strings and numbers cannot fail
	return string(text)
}
