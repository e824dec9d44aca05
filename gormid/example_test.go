package gormid_test

import (
	"context"
	"fmt"
	"log"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/firn/firn"
	"github.com/firn/firn/gormid"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func Example() {
	type Order struct {
		ID    firn.ID
		Total int
	}

	// Any firn.Source will do. A real program passes a store that lasts, such as sqlstore's.
	ctx := context.Background()
	alloc, err := segment.New(new(store.Memory))
	if err != nil {
		log.Fatal(err)
	}
	defer alloc.Close()
	if err := alloc.Create(ctx, "order", 1001, segment.DefaultStep); err != nil {
		log.Fatal(err)
	}
	source, err := alloc.Key(ctx, "order")
	if err != nil {
		log.Fatal(err)
	}

	// These three settings let the example run without a database.
	config := &gorm.Config{DryRun: true, DisableAutomaticPing: true, SkipDefaultTransaction: true}
	db, err := gorm.Open(postgres.Open("host=localhost dbname=shop"), config)
	if err != nil {
		log.Fatal(err)
	}
	if err := db.Use(gormid.New(source)); err != nil {
		log.Fatal(err)
	}

	orders := []Order{{Total: 30}, {Total: 45}}
	if err := db.Create(&orders).Error; err != nil {
		log.Fatal(err)
	}
	fmt.Println(orders[0].ID, orders[1].ID)
	// Output: 1001 1002
}
