package gormid_test

import (
	"errors"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firn/firn"
	"github.com/firn/firn/firntest"
	"github.com/firn/firn/gormid"
	"github.com/firn/firn/internal/testing/testserver"
)

func TestTheFakeFillsKeys(t *testing.T) {
	type Parcel struct {
		ID   firn.ID
		Name string
	}
	f, fake := fixture{T: t}, firntest.New()
	var err error
	f.db, err = gorm.Open(sqliteDialector(testserver.Shared(t, testserver.SQLite).Database(t).DB), &gorm.Config{Logger: logger.Discard})
	f.must(errors.Join(err, f.db.Use(gormid.New(fake)), f.db.AutoMigrate(&Parcel{})))

	f.must(f.db.Create([]Parcel{{Name: "a"}, {Name: "b"}}).Error)
	f.wantStored("parcels", "a", 662082630451200000)
	f.wantStored("parcels", "b", 662082630455394304)

	fake.Fail(firn.ErrUnavailable)
	if err := f.db.Create(&Parcel{Name: "c"}).Error; !errors.Is(err, firn.ErrUnavailable) {
		t.Errorf("a create without IDs gave %v", err)
	}
}
