package gormid_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firn/firn"
	"github.com/firn/firn/gormid"
	"github.com/firn/firn/internal/testing/testserver"
)

type Item struct {
	ID     firn.ID
	Name   string `gorm:"size:40;unique"`
	Stock  int
	Origin firn.ID
	Parent firn.NullID

	idInHook firn.ID
}

func (i *Item) BeforeCreate(*gorm.DB) error {
	i.idInHook = i.ID
	return nil
}

func newItems(prefix string, n int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i].Name = fmt.Sprint(prefix, i)
	}
	return items
}

func (f fixture) wantItems(items ...Item) {
	f.Helper()
	for _, item := range items {
		f.wantStored("items", item.Name, item.ID)
		if item.idInHook != item.ID || item.Origin != 0 || item.Parent.Valid {
			f.Errorf("the hook missed the ID, or more than the key was filled: %+v", item)
		}
	}
}

func TestCreate(t *testing.T) {
	onEachDatabase(t, []any{&Item{}}, func(f fixture) {
		one := Item{Name: "one"}
		f.must(f.db.Create(&one).Error)
		f.wantItems(one)
		f.wantCalls(1)

		preset := Item{ID: 7, Name: "preset"}
		f.must(f.db.Create(&preset).Error)
		f.wantStored("items", "preset", 7)
		f.wantCalls()

		hundred := newItems("hundred", 100)
		hundred[40].ID = 8
		f.must(f.db.Create(&hundred).Error)
		f.wantItems(hundred...)
		f.wantStored("items", "hundred40", 8)
		f.wantCalls(99)

		pointers, array := []*Item{{Name: "p"}, {Name: "q"}}, [2]Item{{Name: "r"}, {Name: "s"}}
		f.must(f.db.Create(pointers).Error)
		f.must(f.db.Create(&array).Error)
		f.wantItems(*pointers[0], *pointers[1], array[0], array[1])
		f.wantCalls(2, 2)

		batches := newItems("batch", 25)
		f.must(f.db.CreateInBatches(batches, 10).Error)
		f.wantItems(batches...)
		f.wantCalls(10, 10, 5)

		var saved, found Item
		selected := Item{Name: "selected"}
		saved.Name = "saved"
		f.must(f.db.Save(&saved).Error)
		f.must(f.db.Save(&saved).Error)
		f.must(f.db.FirstOrCreate(&found, Item{Name: "found"}).Error)
		f.must(f.db.Select("Name").Create(&selected).Error)
		f.wantItems(saved, found, selected)
		f.wantCalls(1, 1, 1)

		unhooked := Item{Name: "unhooked"}
		f.must(f.db.Session(&gorm.Session{SkipHooks: true, SkipDefaultTransaction: true}).Create(&unhooked).Error)
		f.wantStored("items", "unhooked", unhooked.ID)
	})
}

func TestCreateFromMaps(t *testing.T) {
	onEachDatabase(t, []any{&Item{}}, func(f fixture) {
		rows := []map[string]any{{"name": "a"}, {"name": "b"}, {"name": "c", "ID": firn.ID(7)}, {"name": "d", "id": 0}}
		f.must(f.db.Model(&Item{}).Create(rows[0]).Error)
		f.must(f.db.Model(&Item{}).Create(rows[1:]).Error)
		f.wantCalls(1, 2)
		f.wantStored("items", "c", 7)
		for _, i := range []int{0, 1, 3} {
			id, _ := rows[i]["id"].(firn.ID)
			f.wantStored("items", rows[i]["name"].(string), id)
		}
	})
}

func TestUpsertKeepsTheStoredID(t *testing.T) {
	onEachDatabase(t, []any{&Item{}}, func(f fixture) {
		f.must(f.db.Create(&Item{ID: 7, Name: "old"}).Error)
		items := []Item{{Name: "new"}, {Name: "old", Stock: 5}}
		byName := clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, DoUpdates: clause.AssignmentColumns([]string{"stock"})}
		f.must(f.db.Clauses(byName).Create(&items).Error)
		f.wantStored("items", "new", items[0].ID)
		f.wantStored("items", "old", 7)
		if items[1].ID != 7 {
			f.Errorf("the updated row's struct holds %d, want 7", items[1].ID)
		}
	})
}

func TestFailuresStoreNothing(t *testing.T) {
	onEachDatabase(t, []any{&Item{}}, func(f fixture) {
		cancelled, cancel := context.WithCancel(f.Context())
		cancel()
		items := newItems("item", 3)
		for want, err := range map[error]error{
			context.Canceled:     f.db.WithContext(cancelled).Create(&items).Error,
			gorm.ErrInvalidValue: f.db.Create(items[0]).Error,
			gorm.ErrEmptySlice:   f.db.Create(&[]Item{}).Error,
		} {
			if !errors.Is(err, want) {
				f.Errorf("error = %v, want %v", err, want)
			}
		}
		f.source.err = firn.ErrUnavailable
		if err := f.db.Create(&items).Error; !errors.Is(err, firn.ErrUnavailable) || !strings.Contains(err.Error(), "items") {
			f.Errorf("error = %v, want the source's with the table's name", err)
		}
		var count int64
		f.must(f.db.Model(&Item{}).Count(&count).Error)
		if count != 0 || items[0].ID != 0 {
			f.Errorf("%d rows were stored and the first struct holds %d", count, items[0].ID)
		}
	})
}

func TestNilSource(t *testing.T) {
	if err := gormid.New(nil).Initialize(nil); !errors.Is(err, firn.ErrInvalid) {
		t.Errorf("error = %v", err)
	}
}

func TestKeyIsBigintWithoutAutoIncrement(t *testing.T) {
	onEachDatabase(t, []any{&Item{}}, func(f fixture) {
		f.must(f.db.AutoMigrate(&Item{})) // again, on the existing table
		const columns = " FROM information_schema.columns WHERE table_name = 'items' AND column_name IN ('id', 'origin', 'parent')"
		query := "SELECT CONCAT(data_type, extra)" + columns + " AND table_schema = DATABASE()"
		switch f.kind {
		case testserver.SQLite:
			query = "SELECT type FROM pragma_table_info('items') WHERE name IN ('id', 'origin', 'parent')"
		case testserver.Postgres:
			query = "SELECT CONCAT(data_type, column_default, identity_generation)" + columns
		}
		var types []string
		f.must(f.db.Raw(query).Scan(&types).Error)
		if got := strings.Join(types, " "); !strings.EqualFold(got, "bigint bigint bigint") {
			f.Errorf("the columns are %q", got)
		}
	})
}

type (
	Author struct {
		ID      firn.ID
		Name    string
		Profile Profile
		Books   []Book
	}
	Profile struct {
		AuthorID firn.ID `gorm:"primaryKey"`
		Name     string
	}
	Book struct {
		ID          firn.ID
		Name        string
		AuthorID    firn.ID
		PublisherID firn.NullID
		Publisher   *Publisher
		Tags        []*Tag `gorm:"many2many:book_tags"`
	}
	Publisher struct {
		ID   firn.ID
		Name string
	}
	Tag struct {
		ID   firn.ID
		Name string
	}
)

func TestAssociations(t *testing.T) {
	onEachDatabase(t, []any{&Author{}, &Profile{}, &Publisher{}, &Book{}, &Tag{}}, func(f fixture) {
		shared := &Tag{Name: "shared"}
		author := Author{Name: "ann", Profile: Profile{Name: "bio"}, Books: []Book{
			{Name: "first", Publisher: &Publisher{Name: "press"}, Tags: []*Tag{shared, {ID: 7, Name: "preset"}}},
			{Name: "second", Tags: []*Tag{shared}},
		}}
		f.must(f.db.Create(&author).Error)
		f.wantCalls(1, 2, 1, 2) // the author, books, publisher and tags
		late := Tag{Name: "late"}
		f.must(f.db.Model(&author.Books[1]).Association("Tags").Append(&late))

		f.wantStored("authors", "ann", author.ID)
		f.wantStored("books", "first", author.Books[0].ID)
		f.wantStored("books", "second", author.Books[1].ID)
		f.wantStored("publishers", "press", author.Books[0].Publisher.ID)
		f.wantStored("tags", "shared", shared.ID)
		f.wantStored("tags", "preset", 7)
		f.wantStored("tags", "late", late.ID)

		var loaded Author
		byName := func(db *gorm.DB) *gorm.DB { return db.Order("name") }
		f.must(f.db.Preload("Profile").Preload("Books", byName).Preload("Books.Publisher").Preload("Books.Tags", byName).First(&loaded, author.ID).Error)
		got := []string{loaded.Profile.Name}
		for _, book := range loaded.Books {
			got = append(got, book.Name)
			if book.Publisher != nil {
				got = append(got, book.Publisher.Name)
			}
			for _, tag := range book.Tags {
				got = append(got, tag.Name)
			}
		}
		if want := "bio first press preset shared second late shared"; strings.Join(got, " ") != want {
			f.Errorf("loaded %q, want %q", got, want)
		}
	})
}

type (
	Base     struct{ ID firn.ID }
	Embedded struct {
		Base
		Name string
	}
	Pointer struct {
		ID   *firn.ID
		Name string
	}
	Tenanted struct {
		TenantID firn.ID `gorm:"primaryKey"`
		ID       firn.ID `gorm:"primaryKey"`
		Name     string
	}
	Edition struct {
		PublisherID firn.ID `gorm:"primaryKey"`
		Serial      firn.ID `gorm:"primaryKey"`
		Publisher   *Publisher
	}
	Counted struct {
		ID   int64
		Name string
	}
)

func TestKindsOfKey(t *testing.T) {
	onEachDatabase(t, []any{&Embedded{}, &Pointer{}, &Tenanted{}, &Publisher{}, &Edition{}, &Counted{}}, func(f fixture) {
		embedded, pointer, tenanted := Embedded{Name: "e"}, Pointer{Name: "p"}, Tenanted{Name: "t"}
		edition, counted := Edition{Publisher: &Publisher{Name: "press"}}, Counted{Name: "c"}
		for _, row := range []any{&embedded, &pointer, &tenanted, &edition, &counted} {
			f.must(f.db.Create(row).Error)
		}
		f.wantCalls(1, 1, 1, 1, 1) // the edition's publisher takes one, and counted none
		f.wantStored("embeddeds", "e", embedded.ID)
		f.wantStored("pointers", "p", *pointer.ID)
		f.wantStored("tenanteds", "t", tenanted.ID)
		f.wantStored("publishers", "press", edition.PublisherID)
		if tenanted.TenantID != 0 || edition.Serial == 0 || counted.ID != 1 {
			f.Errorf("got %+v, %+v, %+v", tenanted, edition, counted)
		}

		f.must(f.db.Session(&gorm.Session{DryRun: true}).Omit("ID").Create(&Embedded{}).Error)
		f.wantCalls()
	})
}
