// Firn hands out unique 64-bit IDs. Run "firn --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	// A closed pipe, as in "firn next -n 1000000 | head", must not end the process before it releases its worker.
	signal.Ignore(syscall.SIGPIPE)

	err := Run(ctx, os.Args[1:])
	if err != nil && !errors.Is(err, errOutputClosed) {
		fmt.Fprintln(os.Stderr, "firn:", err)
	}
	os.Exit(exitCode(err))
}
