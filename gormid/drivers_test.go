package gormid_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

// These tests need no plugin. They are here to share the servers.

const createOrders = "CREATE TABLE orders (id BIGINT PRIMARY KEY, parent_id BIGINT)"

type order struct {
	ID       firn.ID
	ParentID firn.NullID
}

var orders = []order{
	{ID: firstID},
	{ID: math.MaxInt64, ParentID: firn.NullID{ID: firstID, Valid: true}},
}

func TestDatabaseSQL(t *testing.T) {
	onEachDatabase(t, nil, func(f fixture) {
		db, err := f.db.DB()
		f.must(err)
		bind := strings.NewReplacer("$1", "?", "$2", "?").Replace
		if f.kind == testserver.Postgres {
			bind = strings.Clone
		}
		_, err = db.Exec(createOrders)
		f.must(err)
		for _, want := range orders {
			_, err = db.Exec(bind("INSERT INTO orders VALUES ($1, $2)"), want.ID, want.ParentID)
			f.must(err)
			// With an argument and without, MySQL replies in different protocols.
			var bound, literal order
			f.must(db.QueryRow(bind("SELECT * FROM orders WHERE id = $1"), want.ID).Scan(&bound.ID, &bound.ParentID))
			f.must(db.QueryRow("SELECT * FROM orders WHERE id = "+want.ID.String()).Scan(&literal.ID, &literal.ParentID))
			if bound != want || literal != want {
				f.Errorf("read %v and %v, want %v", bound, literal, want)
			}
		}
		if err := db.QueryRow("SELECT parent_id FROM orders ORDER BY id").Scan(new(firn.ID)); !errors.Is(err, firn.ErrInvalid) {
			f.Errorf("NULL into an ID: error = %v", err)
		}
	})
}

func TestNativePgx(t *testing.T) {
	f, ctx := fixture{T: t}, t.Context()
	conn, err := pgx.Connect(ctx, testserver.Shared(t, testserver.Postgres).Database(t).DSN)
	f.must(err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, createOrders)
	f.must(err)

	ids := []firn.ID{orders[0].ID, orders[1].ID}
	wantOrders := func(how any) {
		t.Helper()
		rows, err := conn.Query(ctx, "DELETE FROM orders WHERE id = ANY($1) RETURNING *", ids)
		f.must(err)
		got, err := pgx.CollectRows(rows, pgx.RowToStructByName[order])
		if err != nil || !slices.Equal(got, orders) {
			t.Errorf("%v: read %v, %v; want %v", how, got, err, orders)
		}
	}
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		for _, o := range orders {
			_, err = conn.Exec(ctx, "INSERT INTO orders VALUES ($1, $2)", mode, o.ID, o.ParentID)
			f.must(err)
		}
		wantOrders(mode)
	}
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"id", "parent_id"},
		pgx.CopyFromSlice(len(orders), func(i int) ([]any, error) { return []any{orders[i].ID, orders[i].ParentID}, nil }))
	f.must(err)
	wantOrders("COPY")
}
