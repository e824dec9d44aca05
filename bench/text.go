//go:build linux

package main

import (
	"runtime"

	bwmarrin "github.com/bwmarrin/snowflake"

	"github.com/firn/firn"
	"github.com/firn/firn/snowflake"
)

// Results go to these, so that neither side's work is optimised away or kept on the stack.
var (
	sinkNumber int64
	sinkBytes  []byte
	sinkString string
)

//go:noinline
func bareCall(id uint64) int64 { return int64(id) }

func textForms(l *lab) {
	const id = 1617911886731284480
	text := firn.ID(id).String()
	quoted, buf := []byte(`"`+text+`"`), make([]byte, 0, 32)
	one := func(name string, loop func(int)) *contender { return looping(name, 1, loop) }
	marshal := one("bwmarrin MarshalJSON", func(n int) {
		for i := range n {
			sinkBytes, _ = bwmarrin.ID(id + i).MarshalJSON()
		}
	})
	l.compare(
		comparison{path: "Parse", atLeast: 1.0 / 3,
			firn: one("", func(n int) {
				for i := range n {
					ts, region, worker, sequence := snowflake.Parse(uint64(id + i))
					sinkNumber = ts + int64(region+worker+sequence)
				}
			}),
			peer: one("a bare function call", func(n int) {
				for i := range n {
					sinkNumber = bareCall(uint64(id + i))
				}
			})},
		comparison{path: "MarshalJSON", atLeast: 1.5, peer: marshal,
			firn: one("", func(n int) {
				for i := range n {
					sinkBytes, _ = firn.ID(id + i).MarshalJSON()
				}
			})},
		comparison{path: "AppendJSON", atLeast: 1.5, peer: marshal,
			firn: one("", func(n int) {
				for i := range n {
					sinkBytes = firn.ID(id + i).AppendJSON(buf)
				}
			})},
		comparison{path: "UnmarshalJSON", atLeast: 1.5,
			firn: one("", func(n int) {
				for range n {
					check((*firn.ID)(&sinkNumber).UnmarshalJSON(quoted))
				}
			}),
			peer: one("bwmarrin UnmarshalJSON", func(n int) {
				for range n {
					check((*bwmarrin.ID)(&sinkNumber).UnmarshalJSON(quoted))
				}
			})},
		comparison{path: "String", atLeast: 1.5,
			firn: one("", func(n int) {
				for i := range n {
					sinkString = firn.ID(id + i).String()
				}
			}),
			peer: one("bwmarrin String", func(n int) {
				for i := range n {
					sinkString = bwmarrin.ID(id + i).String()
				}
			})},
		comparison{path: "ParseID", atLeast: 1.5,
			firn: one("", func(n int) {
				for range n {
					sinkNumber = int64(must(firn.ParseID(text)))
				}
			}),
			peer: one("bwmarrin ParseString", func(n int) {
				for range n {
					sinkNumber = int64(must(bwmarrin.ParseString(text)))
				}
			})},
	)
	runtime.KeepAlive([]any{sinkBytes, sinkString})
}
