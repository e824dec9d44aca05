package firn_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/firn/firn"
)

// An ID is a string in JSON, so that JavaScript cannot round it.
func Example() {
	type order struct {
		ID     firn.ID     `json:"id"`
		Parent firn.NullID `json:"parent"`
	}
	text, err := json.Marshal(order{ID: 9007199254740993})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(text))
	// Output: {"id":"9007199254740993","parent":null}
}

func ExampleParseID() {
	id, err := firn.ParseID("9007199254740993")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(id.Base32())

	_, err = firn.ParseID("9.007199254740992e15")
	fmt.Println(errors.Is(err, firn.ErrInvalid))
	// Output:
	// 0080000000001
	// true
}
