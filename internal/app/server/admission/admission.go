// Package admission decides which requests an overloaded server serves, whatever their protocol.
//
// Two things run short: the IDs of a tick, which a [Line] deals out, and memory for replies,
// which a [Budget] lends. Both follow one rule. A request that can be served in time waits
// for its turn, small ones do not wait behind large ones, and the others are refused early.
package admission

import (
	"fmt"

	"github.com/firn/firn"
)

// errOverloaded is a kind of "unavailable", which every client already answers by trying another server.
var errOverloaded = fmt.Errorf("%w: the server is overloaded", firn.ErrUnavailable)
