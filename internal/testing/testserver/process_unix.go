//go:build unix

package testserver

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"
)

type account = syscall.Credential

// unprivileged hands dir to an ordinary user, for a server that refuses to run
// as root. It returns nil if the current user will do.
func unprivileged(dir string) (*account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(u.Uid)
	gid, _ := strconv.Atoi(u.Gid)
	owner := &account{Uid: uint32(uid), Gid: uint32(gid)}
	return owner, handOver(dir, owner)
}

func handOver(path string, owner *account) error {
	if owner == nil {
		return nil
	}
	return os.Chown(path, int(owner.Uid), int(owner.Gid))
}

// detach gives cmd a process group of its own, out of reach of Ctrl-C.
func detach(cmd *exec.Cmd, owner *account) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: owner}
}

// killWithChildren also reaches children that left the process group, as
// PostgreSQL's do. A process that is already gone is no error.
func killWithChildren(p *os.Process) {
	if p.Signal(syscall.SIGSTOP) != nil { // so that it starts no more of them
		return
	}
	children, _ := exec.Command("pgrep", "-P", strconv.Itoa(p.Pid)).Output()
	for _, child := range strings.Fields(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
}
