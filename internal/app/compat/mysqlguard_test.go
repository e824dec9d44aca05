package compat_test

import (
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/lease"
	"github.com/firn/firn/store"
)

// takeMachine is how an old server gets its number.
const takeMachine = "UPDATE MYSQL_MACHINE_ID_PROVIDER SET IP = ? WHERE IP IS NULL LIMIT 1"

func createMachines(t *testing.T, db *sql.DB, count int) {
	t.Helper()
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d)", i)
	}
	exec(t, db, "CREATE TABLE MYSQL_MACHINE_ID_PROVIDER (ID bigint PRIMARY KEY, IP varchar(64) NULL UNIQUE)",
		"INSERT INTO MYSQL_MACHINE_ID_PROVIDER (ID) VALUES "+strings.Join(rows, ","))
}

func holderOf(t *testing.T, db *sql.DB, machine int64) string {
	t.Helper()
	var holder sql.NullString
	check(t, db.QueryRowContext(t.Context(), "SELECT IP FROM MYSQL_MACHINE_ID_PROVIDER WHERE ID = ?", machine).Scan(&holder))
	return holder.String
}

func TestMySQLMachinesAreRespectedAndMarked(t *testing.T) {
	onMySQLAndMariaDB(t, func(t *testing.T, database testserver.Database) {
		db, st := database.DB, new(store.Memory)
		createMachines(t, db, 1024)
		exec(t, db, "UPDATE MYSQL_MACHINE_ID_PROVIDER SET IP = CONCAT('old-', ID) WHERE ID <> 500")
		guard := leaseopt.Beside(compat.MySQLMachines(lax(t, database), discard))

		for range 2 { // the second time the row is Firn's already
			gen, err := newLease(t, st, guard)
			check(t, err)
			if machine := machineOf(t, gen); machine != 500 {
				t.Fatalf("leased %d", machine)
			}
			_, err = newLease(t, st, guard)
			wantError(t, err, firn.ErrWorkerTaken)
			check(t, gen.Close())
			if holder := holderOf(t, db, 500); holder != "firn:500" {
				t.Fatalf("the row is held by %q", holder)
			}
		}
		_, err := newLease(t, st, guard, lease.WithWorker(7))
		wantError(t, err, firn.ErrWorkerTaken)
		if holder := holderOf(t, db, 7); holder != "old-7" {
			t.Errorf("an old server's row is now held by %q", holder)
		}
	})
}

func TestOldServerWinsARowThatFirnSawFree(t *testing.T) {
	db := testserver.Shared(t, testserver.MySQL).Database(t).DB
	createMachines(t, db, 1)
	tx, err := db.BeginTx(t.Context(), nil)
	check(t, err)
	_, err = tx.ExecContext(t.Context(), takeMachine, "old")
	check(t, err)

	guard := compat.MySQLMachines(db, discard)
	var admit sync.WaitGroup
	admit.Go(func() {
		if ok, err := guard.Admit(t.Context(), 0); ok || err != nil {
			t.Errorf("Admit = %v, %v", ok, err)
		}
	})
	const waiting = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'UPDATE%'"
	for blocked, deadline := 0, time.Now().Add(time.Minute); blocked == 0; time.Sleep(5 * time.Millisecond) {
		if err := db.QueryRowContext(t.Context(), waiting).Scan(&blocked); err != nil || time.Now().After(deadline) {
			t.Errorf("Firn never waited for the row: %v", err)
			break
		}
	}
	check(t, tx.Commit())
	admit.Wait()
	if holder := holderOf(t, db, 0); holder != "old" {
		t.Errorf("the row is held by %q", holder)
	}
}

func TestRaceForTheLastRows(t *testing.T) {
	onMySQLAndMariaDB(t, func(t *testing.T, database testserver.Database) {
		const each = 8
		db, st := database.DB, new(store.Memory)
		createMachines(t, db, 2*each)
		gens := make([]*lease.Generator, each)
		var starts sync.WaitGroup
		for i := range gens {
			starts.Go(func() {
				var err error
				if gens[i], err = newLease(t, st, leaseopt.Beside(compat.MySQLMachines(db, discard)), lease.WithWorkers(0, 2*each-1)); err != nil {
					t.Error(err)
				}
			})
			starts.Go(func() {
				// MySQL may end a deadlock by failing the old server, whose row then stays free.
				_, _ = db.ExecContext(t.Context(), takeMachine, fmt.Sprint("old-", i))
			})
		}
		if starts.Wait(); t.Failed() {
			return
		}
		for _, gen := range gens {
			machine := machineOf(t, gen)
			if holder := holderOf(t, db, machine); holder != fmt.Sprint("firn:", machine) {
				t.Errorf("Firn issues as machine %d, which %q holds", machine, holder)
			}
		}
		var old int
		check(t, db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM MYSQL_MACHINE_ID_PROVIDER WHERE IP LIKE 'old-%'").Scan(&old))
		if old == 0 {
			t.Error("no old server got a row")
		}
	})
}

func TestMachineTableThatAppearsLater(t *testing.T) {
	t.Parallel() // it waits for a renewal
	db := testserver.Shared(t, testserver.MySQL).Database(t).DB
	gen, err := newLease(t, new(store.Memory), leaseopt.Beside(compat.MySQLMachines(db, discard)))
	check(t, err)
	first := machineOf(t, gen)
	if first < 1000 {
		t.Errorf("leased %d, not one from the top", first)
	}

	createMachines(t, db, 1024)
	exec(t, db, fmt.Sprint("UPDATE MYSQL_MACHINE_ID_PROVIDER SET IP = 'old' WHERE ID = ", first))
	second := waitForMove(t, gen, first)
	if holder := holderOf(t, db, second); holder != fmt.Sprint("firn:", second) {
		t.Errorf("moved to %d, which %q holds", second, holder)
	}
}

func TestNoLeaseWhileTheMachineTableIsOutOfReach(t *testing.T) {
	db := testserver.Shared(t, testserver.MySQL).Database(t).DB
	check(t, db.Close())
	_, err := newLease(t, new(store.Memory), leaseopt.Beside(compat.MySQLMachines(db, discard)))
	wantError(t, err, firn.ErrUnavailable)
}
