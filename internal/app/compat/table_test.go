package compat_test

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
)

// An oldSystem is a table and the statements that its own servers run.
type oldSystem struct {
	table, columns, mysqlOptions string
	insertOrder                  string // a row whose first safe ID is 524350
	lowerOrder                   string // back to that
	take, readBack               string // readBack gives the first ID and the count
	keyChars                     int
}

var oldSystems = []oldSystem{{
	table:        "SEGMENT_ID_TABLE",
	columns:      "(business varchar(40) NOT NULL PRIMARY KEY, `begin` bigint, `end` bigint)",
	mysqlOptions: " DEFAULT CHARSET=latin1",
	insertOrder:  "INSERT INTO SEGMENT_ID_TABLE VALUES ('order', 519349, 524349)",
	lowerOrder:   "UPDATE SEGMENT_ID_TABLE SET `end` = 524349",
	take:         "UPDATE SEGMENT_ID_TABLE SET `begin` = `end` + 1, `end` = `begin` + 5000 WHERE business = ?",
	readBack:     "SELECT `begin`, `end` - `begin` + 1 FROM SEGMENT_ID_TABLE WHERE business = ?",
	keyChars:     40,
}, {
	table:        "leaf_alloc",
	columns:      "(biz_tag varchar(128) NOT NULL PRIMARY KEY, max_id bigint, step int, description varchar(256), update_time timestamp DEFAULT CURRENT_TIMESTAMP)",
	mysqlOptions: " DEFAULT CHARSET=utf8mb3",
	insertOrder:  "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('order', 524350, 1000)",
	lowerOrder:   "UPDATE leaf_alloc SET max_id = 524350",
	take:         "UPDATE leaf_alloc SET max_id = max_id + step WHERE biz_tag = ?",
	readBack:     "SELECT max_id - step, step FROM leaf_alloc WHERE biz_tag = ?",
	keyChars:     128,
}}

// onOldTables runs a test on each system's empty table, in MySQL and in MariaDB.
func onOldTables(t *testing.T, test func(*testing.T, testserver.Database, oldSystem)) {
	onMySQLAndMariaDB(t, func(t *testing.T, database testserver.Database) {
		for _, old := range oldSystems {
			t.Run(old.table, func(t *testing.T) {
				exec(t, database.DB, "CREATE TABLE "+old.table+old.columns+old.mysqlOptions)
				test(t, database, old)
			})
		}
	})
}

// takeRange does what an old server does when it needs IDs.
func (old oldSystem) takeRange(ctx context.Context, db *sql.DB) (r ledger.Range, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return r, err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, old.take, "order"); err != nil {
		return r, err
	}
	if err := tx.QueryRowContext(ctx, old.readBack, "order").Scan(&r.First, &r.Count); err != nil {
		return r, err
	}
	return r, tx.Commit()
}

// newAllocator reserves at each call, so that every call exercises the table.
func newAllocator(t *testing.T, db *sql.DB, kind, table string) *segment.Allocator {
	t.Helper()
	inTable, err := compat.SegmentTable(db, kind, table, discard)
	check(t, err)
	a, err := segment.New(nil, ledger.Use(inTable), segment.WithoutPrefetch(), segment.WithLogger(discard))
	check(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

func nextID(t *testing.T, a *segment.Allocator, key string) (firn.ID, error) {
	k, err := a.Key(t.Context(), key)
	if err != nil {
		return 0, err
	}
	return k.NextID(t.Context())
}

func wantNext(t *testing.T, a *segment.Allocator, key string, want firn.ID) {
	t.Helper()
	if got, err := nextID(t, a, key); got != want || err != nil {
		t.Fatalf("key %q gave %d, %v; want %d", key, got, err, want)
	}
}

func wantNextError(t *testing.T, a *segment.Allocator, key string, want error) {
	t.Helper()
	_, err := nextID(t, a, key)
	wantError(t, err, want)
}

func wantList(t *testing.T, a *segment.Allocator, want ...segment.KeyInfo) {
	t.Helper()
	got, err := a.List(t.Context())
	check(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("listed %+v, want %+v", got, want)
	}
}

func TestBesideOldServers(t *testing.T) {
	onOldTables(t, func(t *testing.T, database testserver.Database, old oldSystem) {
		exec(t, database.DB, old.insertOrder)
		const rounds = 40
		var (
			mu      sync.Mutex
			ranges  []ledger.Range
			servers sync.WaitGroup
		)
		serve := func(take func() (ledger.Range, error)) {
			servers.Go(func() {
				for range rounds {
					r, err := take()
					if err != nil {
						t.Error(err)
						return
					}
					mu.Lock()
					ranges = append(ranges, r)
					mu.Unlock()
				}
			})
		}
		for _, db := range []*sql.DB{database.DB, lax(t, database), database.DB} {
			k, err := newAllocator(t, db, "mysql", old.table).Key(t.Context(), "order")
			check(t, err)
			serve(func() (ledger.Range, error) {
				first, err := k.NextRange(t.Context(), 7)
				return ledger.Range{First: int64(first), Count: 7}, err
			})
			serve(func() (ledger.Range, error) { return old.takeRange(t.Context(), database.DB) })
		}
		servers.Wait()

		slices.SortFunc(ranges, func(a, b ledger.Range) int { return cmp.Compare(a.First, b.First) })
		end, turns := int64(524350), 0
		for i, r := range ranges {
			if r.First != end {
				t.Fatalf("a range starts at %d, and the one before it ends at %d", r.First, end)
			}
			if end = r.End(); i > 0 && r.Count != ranges[i-1].Count {
				turns++
			}
		}
		if len(ranges) != 6*rounds || turns < 2 {
			t.Errorf("%d ranges, and old and new took only %d turns", len(ranges), turns)
		}
	})
}

func TestKeysInEveryDatabase(t *testing.T) {
	for _, kind := range testserver.SQLKinds() {
		for _, old := range oldSystems {
			t.Run(fmt.Sprint(kind, "/", old.table), func(t *testing.T) {
				ctx, db := t.Context(), testserver.Shared(t, kind).Database(t).DB
				columns := old.columns
				if kind == testserver.Postgres {
					columns = strings.ReplaceAll(columns, "`", `"`)
				}
				exec(t, db, "CREATE TABLE "+old.table+columns)
				a := newAllocator(t, db, strings.Replace(string(kind), "mariadb", "mysql", 1), strings.ToUpper(old.table))

				wantNextError(t, a, "order", firn.ErrUnknownKey)
				exec(t, db, old.insertOrder) // a row added by hand works at once
				wantNext(t, a, "order", 524350)
				wantError(t, a.Create(ctx, "order", 1, 1000), firn.ErrKeyExists)

				const odd = "it's `?`"
				check(t, a.Create(ctx, odd, 1, 1000))
				wantNext(t, a, odd, 1)
				check(t, a.Advance(ctx, odd, 2))
				check(t, a.Advance(ctx, odd, 3))
				wantNext(t, a, odd, 3)
				wantError(t, a.Advance(ctx, odd, 3), firn.ErrInvalid)
				wantError(t, a.Advance(ctx, "nothing", 3), firn.ErrUnknownKey)
				wantList(t, a, segment.KeyInfo{Name: odd, Mark: 4, Step: 1000}, segment.KeyInfo{Name: "order", Mark: 524351, Step: 1000})

				check(t, a.Advance(ctx, "order", math.MaxInt64-1))
				wantNext(t, a, "order", math.MaxInt64-1)
				wantNextError(t, a, "order", firn.ErrExhausted)
			})
		}
	}
}

func TestOldServerContinuesAfterFirn(t *testing.T) {
	onOldTables(t, func(t *testing.T, database testserver.Database, old oldSystem) {
		a := newAllocator(t, lax(t, database), "mysql", old.table)
		oldServerStartsAt := func(want int64) {
			t.Helper()
			if r, err := old.takeRange(t.Context(), database.DB); r.First != want || err != nil {
				t.Fatalf("the old server got %+v, %v; want a range from %d", r, err, want)
			}
		}
		check(t, a.Create(t.Context(), "order", 100, 50))
		oldServerStartsAt(100)
		check(t, a.Advance(t.Context(), "order", 70_000))
		oldServerStartsAt(70_000)
	})
}

func TestKeysThatTheColumnFoldsOrCannotHold(t *testing.T) {
	onOldTables(t, func(t *testing.T, database testserver.Database, old oldSystem) {
		ctx := t.Context()
		exec(t, database.DB, old.insertOrder)
		longest := strings.Repeat("k", old.keyChars)
		for i, db := range []*sql.DB{database.DB, lax(t, database)} {
			a := newAllocator(t, db, "mysql", old.table)
			for j, spelling := range []string{"ORDER", "order", "order "} {
				wantNext(t, a, spelling, firn.ID(524350+3*i+j))
				wantError(t, a.Create(ctx, spelling, 1, 1000), firn.ErrKeyExists)
			}
			if stats := a.Stats(); len(stats) != 1 || stats[0].Name != "order" {
				t.Errorf("holds %+v, want one key", stats)
			}
			for _, unfit := range []string{longest + "k", "📦"} {
				wantError(t, a.Create(ctx, unfit, 1, 1000), firn.ErrInvalid)
				wantNextError(t, a, unfit, firn.ErrUnknownKey)
			}
			wantList(t, a, segment.KeyInfo{Name: "order", Mark: int64(524353 + 3*i), Step: 1000})
		}
		check(t, newAllocator(t, database.DB, "mysql", old.table).Create(ctx, longest, 1, 1000))
	})
}

func TestLowMarkHaltsThisProcess(t *testing.T) {
	onOldTables(t, func(t *testing.T, database testserver.Database, old oldSystem) {
		ctx, db := t.Context(), database.DB
		exec(t, db, old.insertOrder)
		a, operator := newAllocator(t, db, "mysql", old.table), newAllocator(t, db, "mysql", old.table)
		wantNext(t, a, "order", 524350)

		exec(t, db, old.lowerOrder)
		wantNextError(t, a, "order", firn.ErrHalted)
		wantList(t, a, segment.KeyInfo{Name: "order", Mark: 524350, Step: 1000, Halted: true, HighestMark: 524351})
		wantList(t, operator, segment.KeyInfo{Name: "order", Mark: 524350, Step: 1000})
		wantError(t, a.Advance(ctx, "order", 524351), firn.ErrInvalid)
		check(t, operator.Advance(ctx, "order", 600_000))
		wantNext(t, a, "order", 600_000)

		exec(t, db, "DELETE FROM "+old.table)
		wantNextError(t, a, "order", firn.ErrHalted)
		check(t, operator.Create(ctx, "order", 700_000, 1000))
		wantNext(t, a, "order", 700_000)
	})
}

func TestOddRows(t *testing.T) {
	onMySQLAndMariaDB(t, func(t *testing.T, database testserver.Database) {
		exec(t, database.DB,
			"CREATE TABLE SEGMENT_ID_TABLE"+oldSystems[0].columns,
			"INSERT INTO SEGMENT_ID_TABLE VALUES ('blank', NULL, NULL), ('negative', NULL, -9), ('spent', 1, 9223372036854775807)",
			"CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id int, step int)",
			"INSERT INTO leaf_alloc VALUES ('narrow', 2147483647, 5), ('zero', 0, NULL)")

		a := newAllocator(t, lax(t, database), "mysql", "SEGMENT_ID_TABLE")
		wantNextError(t, a, "blank", firn.ErrInvalid)
		check(t, a.Advance(t.Context(), "blank", 40))
		wantNext(t, a, "blank", 40)
		wantNext(t, a, "negative", 1)
		wantNextError(t, a, "spent", firn.ErrExhausted)

		a = newAllocator(t, lax(t, database), "mysql", "leaf_alloc")
		wantNext(t, a, "zero", 1)
		wantError(t, a.Advance(t.Context(), "narrow", 1<<40), firn.ErrUnavailable) // not cut to fit
		wantError(t, a.Create(t.Context(), "wide", 1<<40, 5), firn.ErrInvalid)
		wantList(t, a, segment.KeyInfo{Name: "narrow", Mark: math.MaxInt32, Step: 5}, segment.KeyInfo{Name: "zero", Mark: 2, Step: segment.DefaultStep})
	})
}

func TestAbsentOrWrongTable(t *testing.T) {
	db := testserver.Shared(t, testserver.MySQL).Database(t).DB
	a := newAllocator(t, db, "mysql", "leaf_alloc")
	_, keyErr := a.Key(t.Context(), "order")
	wantError(t, keyErr, firn.ErrUnknownKey)
	_, listErr := a.List(t.Context())
	for _, err := range []error{keyErr, listErr, a.Create(t.Context(), "order", 1, 1)} {
		if err == nil || !strings.Contains(err.Error(), "no table leaf_alloc") {
			t.Errorf("the error does not name the cause: %v", err)
		}
	}

	_, err := compat.SegmentTable(db, "mysql", "users; DROP TABLE users", discard)
	wantError(t, err, firn.ErrInvalid)
	_, err = compat.SegmentTable(nil, "redis", "leaf_alloc", discard)
	wantError(t, err, firn.ErrInvalid)
}
