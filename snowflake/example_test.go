package snowflake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/snowflake"
)

func Example_transactionID() {
	gen, err := snowflake.New(1, 7) // no other process may be region 1, worker 7
	if err != nil {
		log.Fatal(err)
	}
	transactionID := gen.Next()

	_, region, worker, _ := snowflake.Parse(transactionID)
	fmt.Println("made in region", region, "by worker", worker)
	// Output: made in region 1 by worker 7
}

// An event's ID carries its time, and survives JSON as a string.
func Example_eventID() {
	type event struct {
		ID   firn.ID `json:"id"`
		Kind string  `json:"kind"`
	}
	gen, err := snowflake.New(1, 7)
	if err != nil {
		log.Fatal(err)
	}
	id, err := gen.NextID(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	message, err := json.Marshal(event{id, "signup"}) // {"id":"…","kind":"signup"}
	if err != nil {
		log.Fatal(err)
	}

	var received event
	if err := json.Unmarshal(message, &received); err != nil {
		log.Fatal(err)
	}
	happened := snowflake.DefaultLayout().Decode(uint64(received.ID)).Time
	fmt.Println("same ID:", received.ID == id, "recent:", time.Since(happened) < time.Hour)
	// Output: same ID: true recent: true
}

// Every call gives a new ID, so make an idempotency key once, outside the retry loop.
func Example_idempotencyKey() {
	charged := map[uint64]bool{}
	charge := func(key uint64) error {
		if charged[key] {
			return nil
		}
		charged[key] = true
		return errors.New("the reply was lost")
	}

	gen, err := snowflake.New(1, 7)
	if err != nil {
		log.Fatal(err)
	}
	key := gen.Next()
	for attempt := 1; attempt <= 3; attempt++ {
		if charge(key) == nil {
			fmt.Println("attempts:", attempt, "charges:", len(charged))
			break
		}
	}
	// Output: attempts: 2 charges: 1
}

func ExampleParse() {
	ts, region, worker, sequence := snowflake.Parse(529448671641604103)
	fmt.Println(snowflake.ToTime(ts), region, worker, sequence)
	// Output: 2024-01-01 00:00:00 +0000 UTC 0 1 7
}

func ExampleLayout_Bounds() {
	day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	lo, hi, err := snowflake.DefaultLayout().Bounds(day, day.AddDate(0, 0, 1).Add(-time.Nanosecond))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("WHERE id BETWEEN %d AND %d\n", lo, hi)
	// Output: WHERE id BETWEEN 529448671641600000 AND 529811059507199999
}
