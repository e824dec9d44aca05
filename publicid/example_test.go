package publicid_test

import (
	"fmt"
	"log"

	"github.com/firn/firn/publicid"
)

func Example() {
	// A real key comes from `firn public keygen`, and is kept with the program's other secrets.
	orders, err := publicid.New("ord", "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(orders.Encode(529448671641604103))
	fmt.Println(orders.Decode("ord_2nM7gB17Q5NY0dqdokK91w"))
	fmt.Println(orders.Decode("ord_2nM7gB17Q5NY0dqdokK91x"))
	// Output:
	// ord_2nM7gB17Q5NY0dqdokK91w <nil>
	// 529448671641604103 <nil>
	// 0 invalid input: this public ID is mistyped, or was made with another key
}
