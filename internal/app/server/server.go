// Package server runs a Firn server: it opens the listeners, serves every
// protocol from one service, and drains when told to stop.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/reload"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
)

// shutdownTimeout lets a request in progress use up its wait and send its reply.
const shutdownTimeout = service.MaxWait + 2*time.Second

// Options are what a server runs on.
type Options struct {
	Config  *config.Config
	Stores  *stores.Set
	Version string
	Logger  *slog.Logger
	Stdout  io.Writer        // gets the addresses to try, once the server answers
	Reload  <-chan os.Signal // asks for the tokens and the certificate to be read again; may be nil
}

// A protocolServer serves one protocol on one listener.
type protocolServer interface {
	// Serve returns once Shutdown has closed the listener, or when it fails.
	Serve(net.Listener) error

	// Shutdown waits for the requests in progress, until ctx ends.
	Shutdown(ctx context.Context) error
}

// Run serves until ctx ends. Then it drains and releases its workers.
func Run(ctx context.Context, options Options) (err error) {
	management := newManagement(options)
	secrets := reload.New(options.Config, options.Logger)
	management.metrics.Secrets = secrets

	admission.LimitGarbage()
	budget := admission.NewBudget(admission.BudgetBytes)

	// Listening comes first: a port in use fails before any worker is claimed,
	// and the worker record needs the real gRPC port.
	listeners, err := openListeners(options, secrets.Certificate(), budget, protocols(options, management))
	if err != nil {
		return err
	}
	defer listeners.close()

	svc, err := service.Open(ctx, service.Options{
		Stores:  options.Stores,
		Address: listeners.advertised(options.Config.Advertise),
		Budget:  budget,
		Observe: management.metrics.Observe,
	})
	if err != nil {
		return err
	}
	signer := management.startSigning(svc, listeners)
	defer signer.Wait()
	defer func() {
		signer.Stop() // its last write runs beside the release
		if closeErr := svc.Close(); closeErr != nil {
			// Nothing is lost: the numbers are free again once their ceilings pass.
			options.Logger.Warn("could not release the workers", "error", closeErr)
		}
		options.Logger.Info("stopped")
	}()
	// It goes on while the server drains.
	following, stopFollowing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFollowing()
	go secrets.Follow(following, options.Reload, svc.Token, svc.AdminToken)
	return serve(ctx, options, svc, listeners)
}

func serve(ctx context.Context, options Options, svc *service.Service, listeners listeners) (err error) {
	servers := make([]protocolServer, len(listeners))
	failed := make(chan error, len(listeners))
	for i, l := range listeners {
		servers[i] = l.newServer(svc, l.Addr())
		go func() {
			cause := errors.Join(errors.New("it stopped accepting"), servers[i].Serve(l.Listener))
			failed <- fmt.Errorf("the %s listener failed: %w", l.id, cause)
		}()
	}
	announce(options, svc, listeners)

	select {
	case err = <-failed:
	case <-ctx.Done():
		options.Logger.Info("draining", "delay", options.Config.DrainDelay.String())
		svc.Drain()
		time.Sleep(options.Config.DrainDelay)
	}

	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	var stopping sync.WaitGroup
	for i, s := range servers {
		stopping.Go(func() {
			if err := s.Shutdown(deadline); err != nil {
				options.Logger.Warn("cut off unfinished requests", "protocol", listeners[i].id.String(), "error", err)
			}
		})
	}
	stopping.Wait()
	return err
}
