package e2e

import "syscall"

// childAttributes make a child end with the test binary, even if that is killed.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
