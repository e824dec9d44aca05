package admission

import (
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"
)

// A Conn is a connection as a [Budget] sees it.
type Conn interface {
	// Progress returns how many bytes the client has taken so far, and how many more wait in the kernel. It must not block.
	Progress() (taken uint64, unsent int)

	// Abort closes the connection and discards what waits.
	Abort()
}

// An Account is one connection's part of a [Budget].
type Account struct {
	budget     *Budget
	conn       Conn
	wasRefused atomic.Bool // lately; it spares the others the lock

	// The budget's lock guards these.
	held, unsent int // bytes in the process, and in the kernel
	claimed      int // bytes that its requests wait for
	sending      int // holds whose replies are ready
	taken        uint64
	movedAt      time.Time // when the client fell behind, or last made progress
	refusedAt    time.Time
	closed       bool
}

// Open returns a new account. It must be closed with its connection.
func (b *Budget) Open(conn Conn) *Account { return &Account{budget: b, conn: conn} }

// AccountOf returns the account that conn's listener opened. Any other connection gets a new one.
func (b *Budget) AccountOf(conn net.Conn) *Account {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if listened, ok := conn.(interface{ Account() *Account }); ok {
		return listened.Account()
	}
	return b.Open(opaqueConn{conn})
}

type opaqueConn struct{ net.Conn }

func (opaqueConn) Progress() (uint64, int) { return 0, 0 }
func (c opaqueConn) Abort()                { c.Close() }

func (a *Account) owes() int {
	if a.closed {
		return 0
	}
	return a.held + a.unsent
}

// change keeps the budget in step with a change to the account.
func (a *Account) change(do func()) {
	b := a.budget
	b.used -= a.owes()
	do()
	b.used += a.owes()
	if a.closed || a.sending == 0 && a.unsent == 0 {
		delete(b.behind, a)
	} else if _, was := b.behind[a]; !was {
		b.behind[a], a.movedAt = struct{}{}, time.Now()
	}
}

// update is change, under the lock and with its consequences.
func (a *Account) update(do func()) {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	a.change(do)
	b.endOverdraft()
	b.grant()
}

// NoteUnsent says how many of the connection's bytes wait in the kernel.
func (a *Account) NoteUnsent(bytes int) { a.update(func() { a.unsent = bytes }) }

// Close gives back all that the account has.
func (a *Account) Close() { a.update(a.close) }

// close also refuses the account's claims. A closed account owes nothing, so they would all fit.
func (a *Account) close() {
	a.closed = true
	for i := len(a.budget.claims) - 1; i >= 0; i-- {
		if a.budget.claims[i].account == a {
			a.budget.settle(i, nil)
		}
	}
}

// Drop ends the connection of a client that does not read.
func (a *Account) Drop() {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(a)
	b.grant()
}

// A Hold is the memory of one reply. A nil Hold has none, and its methods do nothing.
type Hold struct {
	account *Account
	bytes   int
	sending int // 1 once the reply is ready
}

func (a *Account) lend(bytes int) *Hold {
	a.change(func() { a.held += bytes })
	return &Hold{account: a, bytes: bytes}
}

// Charge counts a reply that has been built without asking.
func (a *Account) Charge(bytes int) *Hold {
	a.update(func() { a.held, a.sending = a.held+bytes, a.sending+1 })
	return &Hold{account: a, bytes: bytes, sending: 1}
}

// Ready says that the reply is built, so that any delay from now on is the client's.
func (h *Hold) Ready() {
	if h != nil {
		h.account.update(func() { h.account.sending, h.sending = h.account.sending+1-h.sending, 1 })
	}
}

// Release gives the memory back. Further calls do nothing.
func (h *Hold) Release() {
	if h != nil {
		h.account.update(func() {
			h.account.held -= h.bytes
			h.account.sending -= h.sending
			h.bytes, h.sending = 0, 0
		})
	}
}
