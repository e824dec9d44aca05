// Package config turns flags, environment variables and a properties file into
// one validated [Config]. A flag beats the environment, which beats the file.
package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/lease"
	"github.com/firn/firn/snowflake"
)

// A Config holds the settings of one command. Settings outside the command's
// groups stay zero. Store URLs and tokens are secrets: never print a Config.
type Config struct {
	Store        string // a URL; empty stands for the default file
	Namespace    string
	SegmentStore string // a URL; empty stands for Store
	SegmentTable string // another system's table, or empty for Firn's own records

	Layout      *snowflake.Layout // nil adopts the namespace's
	Region      *int64
	Worker      *int64
	Workers     *WorkerRange
	Width       int
	MaxWindow   time.Duration // zero leaves the choice to package lease
	OldMachines string        // URL of the registry of old servers' machine numbers

	Only             Kind   // empty issues both kinds
	HTTP, GRPC, RESP string // host:port; empty is off
	Advertise        string // host or host:port
	MaxConnections   int
	DrainDelay       time.Duration
	Certificate      *tls.Certificate // nil serves without TLS
	Token            string
	AdminToken       string

	Servers []string       // the entries of --server, as typed
	RootCAs *x509.CertPool // from --tls-ca

	LogJSON  bool
	LogLevel slog.Level

	// Warnings name what was accepted but may not be what the user meant.
	Warnings []string

	origins map[string]string // by setting name
}

// A WorkerRange holds the worker numbers from Lo to Hi, both included.
type WorkerRange struct{ Lo, Hi int64 }

// A Kind is one of the two kinds of ID.
type Kind string

// The kinds of ID.
const (
	Snowflake Kind = "snowflake"
	Segment   Kind = "segment"
)

// Issues reports whether the kind is switched on.
func (c *Config) Issues(kind Kind) bool { return c.Only == "" || c.Only == kind }

// Blame puts in front of err where the user gave the named settings. It is for
// values that turn out wrong only once they are used.
func (c *Config) Blame(err error, settings ...string) error {
	var origins []string
	for _, name := range settings {
		if origin := c.origins[name]; origin != "" && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	if len(origins) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", strings.Join(origins, ", "), err)
}

// Logger returns a logger in the configured format and level.
func (c *Config) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// LeaseOptions returns the settings that package lease understands.
func (c *Config) LeaseOptions() []lease.Option {
	options := []lease.Option{lease.WithNamespace(c.Namespace)}
	if c.Layout != nil {
		options = append(options, lease.WithLayout(*c.Layout))
	}
	if c.Region != nil {
		options = append(options, lease.WithRegion(*c.Region))
	}
	if c.Worker != nil {
		options = append(options, lease.WithWorker(*c.Worker))
	}
	if c.Workers != nil {
		options = append(options, lease.WithWorkers(c.Workers.Lo, c.Workers.Hi))
	}
	if c.Width != 0 {
		options = append(options, lease.WithWidth(c.Width))
	}
	if c.MaxWindow != 0 {
		options = append(options, lease.WithMaxWindow(c.MaxWindow))
	}
	return options
}
