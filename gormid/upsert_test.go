package gormid_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/testserver"
)

var doNothing = clause.OnConflict{DoNothing: true}

// A Member names no unique index. Each test makes its own, as a migration would.
type (
	Member struct {
		ID        firn.ID
		Team      int
		Name      string `gorm:"size:40"`
		DeletedAt gorm.DeletedAt
		Notes     []Note

		clauseInHook clause.Interface
	}
	Note struct {
		ID       firn.ID
		MemberID firn.ID
	}
	Club struct {
		ID      firn.ID
		Members []Member `gorm:"many2many:club_members"`
	}
)

func (m *Member) BeforeCreate(tx *gorm.DB) error {
	if m.clauseInHook != nil {
		tx.Statement.AddClause(m.clauseInHook)
	}
	return nil
}

// wantAdopted checks that db creates m as the member with that ID.
func (f fixture) wantAdopted(db *gorm.DB, m Member, want firn.ID) {
	f.Helper()
	if err := db.Create(&m).Error; err != nil || m.ID != want {
		f.Errorf("%q in team %d holds %d, %v; want %d", m.Name, m.Team, m.ID, err, want)
	}
}

func TestUpsertFindsTheRowItMet(t *testing.T) {
	onEachDatabase(t, []any{&Member{}, &Note{}}, func(f fixture) {
		f.must(f.db.Exec("CREATE UNIQUE INDEX one_name ON members (team, name)").Error)
		f.must(f.db.Create([]Member{{ID: 6, Team: 1, Name: "ann"}, {ID: 7, Team: 2, Name: "ann"}, {ID: 8, Name: "gone"}}).Error)
		f.must(f.db.Delete(&Member{ID: 8}).Error)
		upsert, ann := f.db.Clauses(doNothing).Session(&gorm.Session{}), Member{Team: 2, Name: "ann"}

		f.wantAdopted(upsert, ann, 7)
		f.wantAdopted(upsert, Member{Name: "gone"}, 8)
		f.wantAdopted(upsert, Member{ID: 6, Team: 2, Name: "ann"}, 6)
		f.wantAdopted(upsert.Clauses(clause.Returning{}), ann, 7)
		f.wantAdopted(upsert.Select("Team", "Name"), ann, 7)
		f.wantAdopted(f.db, Member{Team: 2, Name: "ann", clauseInHook: doNothing}, 7)
		switch f.kind {
		case testserver.SQLite:
			f.wantAdopted(f.db.Clauses(clause.Insert{Modifier: "OR IGNORE"}), ann, 7)
		case testserver.Postgres:
			f.must(f.db.Exec("ALTER TABLE members ADD CONSTRAINT one_name UNIQUE USING INDEX one_name").Error)
			f.wantAdopted(f.db.Clauses(clause.OnConflict{OnConstraint: "one_name", DoNothing: true}), ann, 7)
			f.wantAdopted(upsert.Table("public.members"), ann, 7)
		default:
			f.wantAdopted(f.db.Clauses(clause.Insert{Modifier: "IGNORE"}), ann, 7)
			f.wantAdopted(upsert, Member{Team: 2, Name: "ANN"}, 7) // equal under the column's collation
		}

		if result := upsert.Create(&Member{Team: 2, Name: "ann"}); result.Error != nil || result.RowsAffected != 0 {
			f.Errorf("a skipped row gives %d rows affected, %v", result.RowsAffected, result.Error)
		}

		maps := []map[string]any{{"team": 2, "name": "ann"}, {"Team": 2, "Name": "bob"}}
		f.must(upsert.Model(&Member{}).Create(maps).Error)
		f.wantStored("members", "bob", maps[1]["id"].(firn.ID))
		if maps[0]["id"] != firn.ID(7) {
			f.Errorf("the map is %v, want ID 7", maps[0])
		}
	})
}

func TestLargeUpsert(t *testing.T) {
	onEachDatabase(t, []any{&Item{}}, func(f fixture) {
		first, again := newItems("item", 600), newItems("item", 700)
		f.must(f.db.Create(&first).Error)
		f.must(f.db.Clauses(doNothing).Create(&again).Error)
		for i, item := range first {
			if again[i].ID != item.ID {
				f.Fatalf("%s holds %d, want %d", item.Name, again[i].ID, item.ID)
			}
		}
		f.wantItems(again[600], again[699])
	})
}

func TestUpsertOnAPartialIndex(t *testing.T) {
	onEachDatabase(t, []any{&Member{}, &Note{}}, func(f fixture) {
		if f.isMySQL() {
			f.Skip("it has no partial indexes")
		}
		const live = "deleted_at IS NULL OR team < 0"
		f.must(f.db.Exec("CREATE UNIQUE INDEX one_name ON members (name) WHERE " + live).Error)
		deleted := gorm.DeletedAt{Time: f.db.NowFunc(), Valid: true}
		f.must(f.db.Create([]Member{
			{ID: 6, Name: "ann", DeletedAt: deleted}, {ID: 7, Name: "ann"}, {ID: 8, Name: "ann", DeletedAt: deleted}, {ID: 9, Name: "bob"},
		}).Error)
		target := clause.OnConflict{
			Columns: []clause.Column{{Name: "name"}}, TargetWhere: clause.Where{Exprs: []clause.Expression{gorm.Expr(live)}}, DoNothing: true,
		}
		f.wantAdopted(f.db.Clauses(doNothing), Member{Name: "ann"}, 7)
		f.wantAdopted(f.db.Clauses(target), Member{Name: "ann"}, 7)
	})
}

func TestUpsertMeetsARowNewerThanItsTransaction(t *testing.T) {
	onEachDatabase(t, []any{&Member{}, &Note{}}, func(f fixture) {
		if f.kind == testserver.SQLite {
			f.Skip("it has one writer at a time")
		}
		f.must(f.db.Exec("CREATE UNIQUE INDEX one_name ON members (name)").Error)
		f.must(f.db.Transaction(func(tx *gorm.DB) error {
			f.must(tx.Find(new([]Member)).Error) // takes the snapshot
			f.must(f.db.Create([]Member{{ID: 7, Name: "ann"}, {ID: 8, Name: "bob"}}).Error)
			f.wantAdopted(tx.Clauses(doNothing), Member{Name: "ann"}, 7)
			f.wantAdopted(tx.Clauses(doNothing), Member{ID: 8, Notes: make([]Note, 1)}, 8)
			return nil
		}))
	})
}

type warnings struct {
	logger.Interface
	strings.Builder
}

func (w *warnings) Warn(_ context.Context, format string, args ...any) {
	fmt.Fprintf(w, format, args...)
}

func TestUpsertThatCannotFindItsRow(t *testing.T) {
	onEachDatabase(t, []any{&Member{}, &Note{}, &Club{}}, func(f fixture) {
		index := "CREATE UNIQUE INDEX one_name ON members ((lower(name)))"
		if f.kind == testserver.MariaDB {
			index = "ALTER TABLE members ADD lower_name VARCHAR(40) AS (lower(name)) STORED UNIQUE"
		}
		f.must(f.db.Exec(index).Error)
		f.must(f.db.Create(&Member{ID: 7, Name: "ann"}).Error)
		log := &warnings{Interface: logger.Discard}
		upsert := f.db.Clauses(doNothing).Session(&gorm.Session{Logger: log})

		f.wantAdopted(upsert, Member{Name: "Ann"}, 0)
		if !strings.Contains(log.String(), "not stored in members") {
			f.Errorf("the warnings are %q", log)
		}
		f.wantAdopted(upsert, Member{ID: 9, Name: "Ann"}, 9)
		f.wantAdopted(upsert.Omit("Notes"), Member{Name: "Ann", Notes: make([]Note, 1)}, 0)

		if err := upsert.Create(&Member{Name: "Ann", Notes: make([]Note, 1)}).Error; !errors.Is(err, gorm.ErrDuplicatedKey) {
			f.Errorf("a parent: error = %v", err)
		}
		club := Club{Members: []Member{{Name: "Ann"}}}
		err, wantLinks := f.db.Create(&club).Error, int64(0)
		if f.kind == testserver.MariaDB { // it returns the row
			f.must(err)
			f.wantStored("members", "ann", club.Members[0].ID)
			wantLinks = 1
		} else if !errors.Is(err, gorm.ErrDuplicatedKey) {
			f.Errorf("an association: error = %v", err)
		}
		for table, want := range map[string]int64{"notes": 0, "clubs": wantLinks, "club_members": wantLinks} {
			var count int64
			if err := f.db.Table(table).Count(&count).Error; err != nil || count != want {
				f.Errorf("%s has %d rows, %v; want %d", table, count, err, want)
			}
		}
	})
}
