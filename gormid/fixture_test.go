package gormid_test

import (
	"context"
	"database/sql"
	"slices"
	"testing"

	"gorm.io/driver/mysql"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firn/firn"
	"github.com/firn/firn/gormid"
	"github.com/firn/firn/internal/testing/testserver"
)

// firstID is odd and above 2^53, so a trip through a float would change it.
const firstID firn.ID = 1<<62 + 1

// A spySource counts down, so that no auto-increment could pass for it, and notes the size of each call.
type spySource struct {
	issued firn.ID
	calls  []int
	err    error
}

func (s *spySource) NextID(ctx context.Context) (firn.ID, error) {
	ids, err := s.AppendIDs(ctx, nil, 1)
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

func (s *spySource) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	s.calls = append(s.calls, n)
	if ctx.Err() != nil {
		return dst, ctx.Err()
	}
	if s.err != nil {
		return dst, s.err
	}
	for range n {
		dst = append(dst, firstID-2*s.issued)
		s.issued++
	}
	return dst, nil
}

type fixture struct {
	*testing.T
	kind   testserver.Kind
	conn   *sql.DB
	db     *gorm.DB
	source *spySource
}

// onEachDatabase runs test on a new database of each kind, with tables for the models.
func onEachDatabase(t *testing.T, models []any, test func(f fixture)) {
	for _, kind := range testserver.SQLKinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			f := fixture{T: t, kind: kind, conn: testserver.Shared(t, kind).Database(t).DB, source: new(spySource)}
			f.db = f.open(&gorm.Config{}, models...)
			test(f)
		})
	}
}

// open returns a GORM with the plugin, and with tables for the models.
func (f fixture) open(config *gorm.Config, models ...any) *gorm.DB {
	dialector := mysql.New(mysql.Config{Conn: f.conn})
	switch f.kind {
	case testserver.SQLite:
		dialector = sqliteDialector(f.conn)
	case testserver.Postgres:
		dialector = postgres.New(postgres.Config{Conn: f.conn})
	}
	config.Logger = logger.Discard
	db, err := gorm.Open(dialector, config)
	f.must(err)
	f.must(db.Use(gormid.New(f.source)))
	f.must(db.AutoMigrate(models...))
	return db
}

func (f fixture) isMySQL() bool { return f.kind == testserver.MySQL || f.kind == testserver.MariaDB }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// wantCalls checks the sizes of the calls to the source since the last check.
func (f fixture) wantCalls(want ...int) {
	f.Helper()
	if !slices.Equal(f.source.calls, want) {
		f.Errorf("the source was asked for %v IDs, want %v", f.source.calls, want)
	}
	f.source.calls = nil
}

// wantStored checks that id is set, and is the key of the row with that name.
func (f fixture) wantStored(table, name string, id firn.ID) {
	f.Helper()
	var stored []firn.ID
	f.must(f.db.Table(table).Where("name = ?", name).Pluck("id", &stored).Error)
	if id == 0 || !slices.Equal(stored, []firn.ID{id}) {
		f.Errorf("%s %q holds ID %d, and the table has %v", table, name, id, stored)
	}
}
