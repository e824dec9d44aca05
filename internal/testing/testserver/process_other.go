//go:build !unix

package testserver

import (
	"os"
	"os/exec"
)

// Servers are started only on Unix. These let the package build elsewhere.

type account struct{}

func unprivileged(string) (*account, error) { return nil, nil }

func detach(*exec.Cmd, *account) {}

func killWithChildren(p *os.Process) { _ = p.Kill() }

func handOver(string, *account) error { return nil }
