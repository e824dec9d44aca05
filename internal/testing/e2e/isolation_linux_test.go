package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSameIdentity(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	// In a PID namespace of its own, every process is number 1.
	probe := m.Command("--version")
	probe.SysProcAttr.Cloneflags = unix.CLONE_NEWPID
	if err := probe.Run(); err != nil {
		t.Skipf("a new PID namespace is not permitted here: %v", err)
	}
	for range 2 {
		cmd := m.Command("serve")
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWPID
		m.Start(cmd).Await()
	}
	w := listedWorkers(t, m)
	if len(w) != 2 || w[0].Holder != w[1].Holder || w[0].State != "held" || w[1].State != "held" {
		t.Errorf("got %+v, want two workers held under one name", w)
	}
}

func TestNoNetwork(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	binaryPath(t)
	enterEmptyNetwork(t)
	if interfaces, err := net.InterfaceAddrs(); err != nil || len(interfaces) > 2 {
		t.Fatalf("the new network has the addresses %v, %v", interfaces, err)
	}

	requireDistinct(t, parseIDs(t, m.Must("next", "-n", "3")))
	conn, err := net.Dial("tcp", m.Serve().Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "GET /v1/snowflake HTTP/1.0\r\n\r\n")
	response, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	requireContains(t, string(response), "200 OK", `{"ids":["`)
}

// enterEmptyNetwork puts the test's goroutine, and the processes that it starts,
// in a network that has only loopback, until the test ends.
func enterEmptyNetwork(t *testing.T) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	original, err := os.Open("/proc/thread-self/ns/net")
	check(err)
	t.Cleanup(func() { original.Close() })
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skipf("a new network namespace is not permitted here: %v", err)
	}
	t.Cleanup(func() { check(unix.Setns(int(original.Fd()), unix.CLONE_NEWNET)) })

	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	check(err)
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	check(err)
	loopback.SetUint16(unix.IFF_UP)
	check(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}
