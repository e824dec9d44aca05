package listen

import (
	"io"
	"net"
	"testing"

	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/testing/rpctest"
)

// behind returns a connection that has written more than its client has taken.
func behind(t *testing.T) (budget *admission.Budget, server, client net.Conn, written int) {
	budget = admission.NewBudget(admission.BudgetBytes)
	listener, err := Open(Options{Addr: "127.0.0.1:0", MaxConnections: 1, Budget: budget, Logger: rpctest.Discard})
	rpctest.Must(t, err)
	defer listener.Close()
	client, err = net.Dial("tcp", listener.Addr().String())
	rpctest.Must(t, err)
	t.Cleanup(func() { client.Close() })
	server, err = listener.Accept()
	rpctest.Must(t, err)
	for budget.Usage().Bytes < 2*checkBytes {
		n, err := server.Write(make([]byte, 100))
		rpctest.Must(t, err)
		written += n
	}
	return budget, server, client, written
}

func TestWhatTheKernelHoldsCountsUntilItIsRead(t *testing.T) {
	budget, server, client, written := behind(t)
	rpctest.Must(t, server.Close())
	if _, err := server.Read(make([]byte, 1)); err == nil {
		t.Error("a closed connection was read")
	}
	if got, err := io.ReadAll(client); len(got) != written || err != nil {
		t.Errorf("the client got %d of %d bytes, and %v", len(got), written, err)
	}
	rpctest.Eventually(t, "the budget is whole", func() bool { return budget.Usage().Bytes == 0 })
}

func TestADroppedClientIsReset(t *testing.T) {
	budget, server, client, _ := behind(t)
	budget.AccountOf(server).Drop()
	if _, err := server.Read(make([]byte, 1)); err == nil {
		t.Error("a dropped connection was read")
	}
	if _, err := io.ReadAll(client); err == nil || budget.Usage() != (admission.Usage{Dropped: 1}) {
		t.Errorf("the client got %v, and the budget has %+v", err, budget.Usage())
	}
}
