// Package reload keeps a server's tokens and certificate in step with their files.
package reload

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/clock/wait"
)

const (
	// Reading the files again notices every way to change them, such as Kubernetes's swap of a linked folder.
	pollEvery = 2 * time.Second

	// A change counts once the files have stayed the same for settleTime, so that none is taken half written.
	settleTime = 250 * time.Millisecond
)

// Secrets are the tokens and the certificate in force.
type Secrets struct {
	cfg         *config.Config
	tokens      watched[config.Tokens]
	certificate watched[*tls.Certificate]
}

// New starts with what cfg has read.
func New(cfg *config.Config, logger *slog.Logger) *Secrets {
	s := &Secrets{cfg: cfg}
	s.tokens.start("tokens", logger, cfg.Tokens(), cfg.RereadTokens)
	s.certificate.start("certificate", logger, cfg.Certificate, s.rereadCertificate)
	return s
}

// Certificate returns a function that gives the certificate in force, or nil if the server has no TLS.
func (s *Secrets) Certificate() func() *tls.Certificate {
	if s.cfg.Certificate == nil {
		return nil
	}
	return func() *tls.Certificate { return *s.certificate.inForce.Load() }
}

// Failing reports whether the files of the tokens, and those of the certificate, are bad now.
func (s *Secrets) Failing() (tokens, certificate bool) {
	return s.tokens.failing.Load(), s.certificate.failing.Load()
}

// Follow reloads when a file has changed, and at once on a signal, until ctx ends.
func (s *Secrets) Follow(ctx context.Context, signals <-chan os.Signal, issuing, admin *access.Guard) {
	var polls <-chan time.Time
	if s.cfg.Given("token-file") || s.cfg.Given("admin-token-file") || s.cfg.Given("tls-cert") {
		polls = time.Tick(pollEvery)
	}
	for {
		asked := false
		select {
		case <-ctx.Done():
			return
		case <-polls:
		case <-signals:
			asked = true
		}
		s.tokens.look(ctx, asked, func(tokens config.Tokens) {
			if issuing.Required() {
				issuing.Replace(tokens.Issuing)
			}
			if admin.Required() {
				admin.Replace(tokens.Admin)
			}
		})
		s.certificate.look(ctx, asked, func(*tls.Certificate) {})
	}
}

// rereadCertificate refuses a new certificate that every client would refuse.
func (s *Secrets) rereadCertificate() (*tls.Certificate, error) {
	read, err := s.cfg.RereadCertificate()
	if err != nil || read == nil {
		return nil, err
	}
	if inForce := *s.certificate.inForce.Load(); reflect.DeepEqual(read.Certificate, inForce.Certificate) {
		return inForce, nil
	}
	if leaf, now := read.Leaf, time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return nil, s.cfg.Blame(fmt.Errorf("the new certificate is valid only from %s to %s",
			leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339)), "tls-cert")
	}
	return read, nil
}

// A watched is a value that comes from files.
type watched[T any] struct {
	what    string
	logger  *slog.Logger
	read    func() (T, error)
	inForce atomic.Pointer[T]
	failing atomic.Bool
	last    reading[T] // that was acted on
}

type reading[T any] struct {
	value T
	fault string
}

func (w *watched[T]) start(what string, logger *slog.Logger, value T, read func() (T, error)) {
	w.what, w.logger, w.read, w.last = what, logger, read, reading[T]{value: value}
	w.inForce.Store(&value)
}

func (w *watched[T]) reread() reading[T] {
	value, err := w.read()
	if err != nil {
		return reading[T]{fault: err.Error()}
	}
	return reading[T]{value: value}
}

// look acts on a change. If asked, it also logs when there is none.
func (w *watched[T]) look(ctx context.Context, asked bool, apply func(T)) {
	now := w.reread()
	changed := !reflect.DeepEqual(now, w.last)
	if changed && (wait.For(ctx, settleTime) != nil || !reflect.DeepEqual(now, w.reread())) {
		return // the next poll looks again
	}
	w.last = now
	w.failing.Store(now.fault != "")
	switch {
	case now.fault != "" && (changed || asked):
		w.logger.Error("could not reload, so the old ones stay in force", "what", w.what, "error", now.fault)
	case changed:
		apply(now.value)
		w.inForce.Store(&now.value)
		w.logger.Info("reloaded", "what", w.what)
	case asked:
		w.logger.Info("nothing to reload", "what", w.what)
	}
}
