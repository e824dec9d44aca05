// Package config turns flags, environment variables and a properties file into
// one validated [Config]. A flag beats the environment, which beats the file.
package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/snowflake"
)

// A Config holds the settings of one command. Settings outside the command's
// groups stay zero. Store URLs, tokens and keys are secrets: never print a Config.
type Config struct {
	Store        string // a URL; empty stands for the default file
	Mirror       string // the URL of a second store, or empty
	Namespace    string
	Space        string // the name of the only ID space to accept, or empty for any
	SegmentStore string // a URL; empty stands for Store
	SegmentTable string // another system's table, or empty for Firn's own records

	Layout      *snowflake.Layout // nil adopts the namespace's
	Region      *int64
	Worker      *int64
	Workers     *WorkerRange
	Width       int
	MaxWindow   time.Duration // zero leaves the choice to package lease
	OldMachines string        // URL of the registry of old servers' machine numbers

	OldMachinesPath string // the registry's node in ZooKeeper; empty stands for AprilYoLies/snowflake's
	FromLeafFile    bool   // --config names a leaf.properties

	Only             Kind   // empty issues both kinds
	HTTP, GRPC, RESP string // host:port; empty is off
	Advertise        string // host or host:port
	MaxConnections   int
	DrainDelay       time.Duration
	Certificate      *tls.Certificate // nil serves without TLS
	Token            string           // the one to send; a server accepts all of [Config.Tokens]
	AdminToken       string

	AdminURL *url.URL       // --server, for a command that takes AdminFlags
	Servers  []string       // the entries of --server, as typed
	RootCAs  *x509.CertPool // from --tls-ca

	PublicIDKeys string // as typed, for package publicid to read

	LogJSON  bool
	LogLevel slog.Level

	// Warnings name what was accepted but may not be what the user meant.
	Warnings []string

	origins map[string]string // by setting name
	listed  Tokens            // from files
	loader  *loader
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

// Given reports whether the user gave the named setting, in any way.
func (c *Config) Given(setting string) bool { return c.origins[setting] != "" }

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

// An Error is a fault in the settings, and not in a store or a server.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// Refuse returns an [Error] that says why the named setting cannot be used.
func (c *Config) Refuse(setting, why string) error { return Error{c.Blame(errors.New(why), setting)} }

// Logger returns a logger in the configured format and level.
func (c *Config) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
