package gormid_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/firn/firn"
	"github.com/firn/firn/gormid"
	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store/sqlstore"
)

type ticket struct {
	ID   firn.ID
	Name string
}

// Each writer holds a connection for its transaction while it waits for IDs, which need one too.
func TestWritersFillThePoolThatTheirKeyUses(t *testing.T) {
	const poolSize, rowsEach, batchSize = 10, 50, 10
	onEachDatabase(t, []any{&ticket{}}, func(f fixture) {
		pool, err := f.db.DB()
		f.must(err)
		pool.SetMaxOpenConns(poolSize)
		st, err := sqlstore.New(f.Context(), pool)
		f.must(err)
		alloc, err := segment.New(st)
		f.must(err)
		defer alloc.Close()
		f.must(alloc.Create(f.Context(), "ticket", 1, 1))
		key, err := alloc.Key(f.Context(), "ticket")
		f.must(err)
		db, err := gorm.Open(f.db.Dialector, &gorm.Config{Logger: f.db.Logger})
		f.must(err)
		f.must(db.Use(gormid.New(key)))
		write := func(ctx context.Context) error {
			return db.WithContext(ctx).CreateInBatches(make([]ticket, rowsEach), batchSize).Error
		}

		if f.kind == testserver.SQLite {
			// The transaction has the file's one write lock, so no connection could reserve.
			if err := write(f.Context()); err == nil || !strings.Contains(err.Error(), "a file of its own") {
				f.Errorf("got %v, want the cure", err)
			}
			return
		}
		const writers = 40
		ctx, cancel := context.WithTimeout(f.Context(), 2*time.Minute)
		defer cancel()
		var writing sync.WaitGroup
		for range writers {
			writing.Go(func() {
				if err := write(ctx); err != nil {
					f.Error(err)
				}
			})
		}
		writing.Wait()
		var rows int64
		f.must(db.Model(&ticket{}).Count(&rows).Error)
		if rows != writers*rowsEach {
			f.Errorf("there are %d rows, want %d", rows, writers*rowsEach)
		}
	})
}
