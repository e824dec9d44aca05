package service

import (
	"net"

	"github.com/firn/firn/internal/app/server/admission"
)

// Account returns a connection's part of the memory for replies. An adapter holds some before it builds a reply of many IDs.
func (s *Service) Account(conn net.Conn) *admission.Account { return s.budget.AccountOf(conn) }

// Overload says how the server has coped with too much demand.
type Overload struct {
	RefusedForIDs uint64 // requests for more snowflake IDs than could be issued in time
	Memory        admission.Usage
}

// Overload returns the present figures.
func (s *Service) Overload() Overload {
	overload := Overload{Memory: s.budget.Usage()}
	if s.line != nil {
		overload.RefusedForIDs = s.line.Refused()
	}
	return overload
}
