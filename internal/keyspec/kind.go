package keyspec

import (
	"fmt"
	"math"
	"sort"
	"strings"
	"time"

	"github.com/firn/firn"
)

const (
	// idDigits is how many digits an int64 holds, for any date up to the year 9223.
	idDigits = 19

	// earlyOpening is how far ahead of this one's another host's clock may be, when it opens a period.
	earlyOpening = time.Minute

	// A range is at most a hundredth of the key's IDs and a sixteenth of those left, so no process hoards the last.
	shareOfAll  = 100
	shareOfLeft = 16
)

// dateDigits gives the length of each period's date.
var dateDigits = map[string]int{"day": 8, "month": 6, "year": 4}

// A Kind is a Spec that is ready for use. Nobody changes it.
type Kind struct {
	Spec
	Labels

	zone *time.Location
	unit int64 // a dated ID is its date times this, plus its number
}

// Compile checks settings that have their defaults.
func Compile(s Spec) (*Kind, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	k := &Kind{Spec: s}
	var err error
	if k.Labels, err = NewLabels(s); err != nil || s.Period == "" {
		return k, err
	}
	k.unit = int64(math.Pow10(s.Digits))
	if k.zone, err = time.LoadLocation(s.Zone); err != nil || strings.EqualFold(s.Zone, "Local") {
		return nil, invalid("zone %.80q is not in the time zone database; write its name exactly, as in Asia/Shanghai or UTC", s.Zone)
	}
	return k, nil
}

func (s Spec) checkPeriod() error {
	length, known := dateDigits[s.Period]
	switch {
	case s.Period == "":
	case !known:
		return invalid("period must be day, month or year, not %.40q", s.Period)
	case s.Digits < 1 || s.Digits > idDigits-length:
		return invalid("with period %s, digits must be 1 to %d, not %d", s.Period, idDigits-length, s.Digits)
	}
	return nil
}

// opening returns the first ID of the period that t is in.
func (k *Kind) opening(t time.Time) int64 {
	if k.Period == "" {
		return 1
	}
	year, month, day := t.In(k.zone).Date()
	date := int64(year*10_000+int(month)*100+day) / int64(math.Pow10(dateDigits["day"]-dateDigits[k.Period]))
	return min(date, math.MaxInt64/k.unit-1)*k.unit + 1
}

// closing returns the mark at which the period of a mark is full. No ID has the number 0, so that mark is still in the period.
func (k *Kind) closing(mark int64) int64 {
	return min((mark-1)/k.unit+1, math.MaxInt64/k.unit) * k.unit
}

// SamePeriod reports whether two IDs have the same date, or the key has none.
func (k *Kind) SamePeriod(a, b int64) bool { return k.Period == "" || a/k.unit == b/k.unit }

// size returns how many IDs the key has in all, or in a period.
func (k *Kind) size() int64 {
	switch {
	case k.Period != "":
		return k.unit - 1
	case k.Max != 0:
		return max(k.Max-max(k.Start, 1)+1, 1)
	}
	return math.MaxInt64
}

// A Room is the IDs that a key can still give at some moment.
type Room struct {
	First, Left int64

	// Most is the largest range to reserve ahead of need.
	Most int64

	// Share, if set, is the most to reserve for several callers at once.
	Share int64

	// Refusal, if set, is the answer for a caller that alone lacks TooMany IDs or more.
	Refusal error
	TooMany int64

	// Lasts is the time until the period ends, or 0 for a key that has none.
	Lasts time.Duration
}

// Room returns what a key at mark has left now. It is an error if that is nothing.
func (k *Kind) Room(key string, mark int64, now time.Time) (Room, error) {
	room, end := Room{First: max(mark, k.opening(now))}, int64(math.MaxInt64)
	if k.Period != "" {
		if end = k.closing(room.First); end > k.closing(k.opening(now.Add(earlyOpening))) {
			return room, fmt.Errorf("%w: key %q has reached the date %d, but the time is %s; check the clocks. The key resumes on that date",
				firn.ErrClock, key, end/k.unit-1, now.In(k.zone).Format(time.RFC3339))
		}
		room.Lasts = k.timeUntil(end, now)
	}
	switch {
	case k.Max != 0 && room.First > k.Max:
		return room, fmt.Errorf("%w: key %q has reached its max, %d; raise that with `firn keys set`, or move to a new key", firn.ErrExhausted, key, k.Max)
	case room.First >= end && k.Period != "":
		return room, fmt.Errorf("%w: key %q has used the %d IDs of this %s, and resumes in %v; a key with more digits has more",
			firn.ErrExhausted, key, k.size(), k.Period, room.Lasts.Round(time.Second))
	case room.First >= end:
		return room, fmt.Errorf("%w: key %q has reached 2^63; move to a new key", firn.ErrExhausted, key)
	case k.Max != 0:
		end = min(end, k.Max+1)
	}
	room.Left = end - room.First
	if room.Most = room.Left; k.Limited() {
		room.Most = max(min(max(k.size()/shareOfAll, k.Step), room.Left/shareOfLeft), 1)
	}
	return room, nil
}

// timeUntil returns how long it is until the period that closes at a mark is over. It
// searches, since summer time can skip a midnight or repeat it, and time.Date then guesses.
func (k *Kind) timeUntil(closing int64, now time.Time) time.Duration {
	const longest = 368 * 24 * 60 * 60
	second := now.Unix()
	second += int64(sort.Search(longest, func(i int) bool { return k.opening(time.Unix(second+int64(i), 0)) > closing }))
	return time.Unix(second, 0).Sub(now)
}

// Fullness returns the share of its IDs that a limited key has reserved at mark, in all or in the current period.
func (k *Kind) Fullness(mark int64, now time.Time) float64 {
	var share float64
	if opening := k.opening(now); k.Period != "" && mark > opening {
		share = float64((mark-1)%k.unit) / float64(k.size())
	}
	if start := max(k.Start, 1); k.Max != 0 && k.Period == "" {
		share = float64(mark-start) / float64(k.size())
	}
	if k.Max != 0 && max(mark, k.opening(now)) > k.Max {
		return 1
	}
	return min(max(share, 0), 1)
}

// CheckAdvance refuses a mark that would carry a key into a later period, or far past its max.
func (k *Kind) CheckAdvance(key string, mark, to int64, now time.Time) error {
	if k.Max != 0 && to > max(k.Max+1, mark) {
		return invalid("key %q ends at its max, %d, so it cannot be advanced to %d", key, k.Max, to)
	}
	if opening := k.opening(now); k.Period != "" && (to < opening || to > k.closing(max(mark, opening))) {
		return invalid("key %q can be advanced only within the current %s: to a whole ID from %d to %d, not to %d",
			key, k.Period, opening, k.closing(opening)-1, to)
	}
	return nil
}

// Recovered returns the mark that lies by above highest. Lost writes may have
// opened the current period, so a dated key rises within that, and at most fills it.
func (k *Kind) Recovered(highest, by int64, now time.Time) int64 {
	end := int64(math.MaxInt64)
	if k.Period != "" {
		highest = max(highest, k.opening(now))
		end = k.closing(highest)
	}
	return highest + max(min(by, end-highest), 0)
}
