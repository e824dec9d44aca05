package testserver

import (
	"fmt"
	"io"
	"os/exec"
)

// A reaper is a shell that waits for the end of a pipe from the test binary,
// then ends the process it was last told of and removes that process's folder.
// So it cleans up even after a panic, a test timeout or kill -9.
type reaper struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

const reaperScript = `
pid=0
while read -r line; do pid=$line; done
if [ "$pid" != 0 ]; then
	kill -s "$2" -- "-$pid"
	for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "$pid" && sleep 0.1; done
fi
rm -rf "$1"
`

func startReaper(dir, signal string) (*reaper, error) {
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "reaper", dir, signal)
	detach(cmd, nil)
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &reaper{cmd, pipe}, cmd.Start()
}

// watch names the process to end; 0 means none.
func (r *reaper) watch(pid int) { fmt.Fprintln(r.pipe, pid) }

func (r *reaper) finish() {
	r.pipe.Close()
	_ = r.cmd.Wait() // at worst a temporary folder is left
}
