package respapi

import (
	"errors"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
)

// A connection's commands run one at a time, so each INCR of an ordered key would wait
// for a write of its own. That hurts most where all threads share one connection, as in
// Lettuce. So an INCR also takes the IDs of those that have arrived behind it. They
// arrived before the write began, as an ordered key requires.

// shares has, by key, the outcome for commands that have arrived but not run yet.
type shares map[string]share

type share struct {
	first firn.ID
	count int
	err   error
}

// next takes the part of a key's share that is for a command of count IDs.
func (s shares) next(name []byte, count int) (first firn.ID, found bool, err error) {
	if len(s) == 0 {
		return 0, false, nil
	}
	held := s[string(name)]
	if held.count > count {
		s[string(name)] = share{held.first + firn.ID(count), held.count - count, held.err}
	} else {
		delete(s, string(name))
	}
	return held.first, held.count >= count, held.err
}

func (s *session) takeOrdered(key service.Key, name []byte, count int) (firn.ID, error) {
	_ = s.out.Flush() // earlier replies need not wait too; a failure shows in writeErr
	totals := s.totalsAhead(name, count)
	served := len(totals)
	first, err := key.NextRange(totals[served-1])
	for errors.Is(err, firn.ErrExhausted) && served > 1 { // the first commands may still fit
		served /= 2
		first, err = key.NextRange(totals[served-1])
	}
	if err != nil && count == 1 { // none of the others would fare better
		served = len(totals)
	}
	if rest := totals[served-1] - count; rest > 0 {
		s.shares[string(name)] = share{first + firn.ID(count), rest, err}
	}
	return first, err
}

// totalsAhead returns the running total of IDs that this command and those behind it want of a key.
// It counts only commands that are sure to run, or their IDs would be a gap.
func (s *session) totalsAhead(name []byte, count int) []int {
	totals := []int{count}
	if s.caller.HasRate() {
		return totals
	}
	for args := range s.running.arrived() {
		cmd := findCommand(args[0])
		if cmd == nil || cmd.flags&keepsCourse == 0 || !cmd.takes(len(args)-1) {
			break
		}
		if cmd.flags&increments == 0 || string(args[1]) != string(name) {
			continue
		}
		n := 1
		if len(args) > 2 {
			var err error
			if n, err = service.ParseCount(args[2]); err != nil {
				continue
			}
		}
		totals = append(totals, totals[len(totals)-1]+n)
	}
	return totals
}
