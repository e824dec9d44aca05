package idscan

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A column is what the sample shows of a table's column or a JSON member.
type column struct {
	name        string // empty without a header
	ids, others int    // how many of its cells are IDs, and how many are other values
	long        bool   // it has a longID
	spelled     bool   // it has a spelledID
}

func (c *column) observe(k kind) {
	switch {
	case k.isID():
		c.ids++
		c.long = c.long || k == longID
		c.spelled = c.spelled || k == spelledID
	case k != null:
		c.others++
	}
}

// maxColumns is as many as a spreadsheet has.
const maxColumns = 16384

var errTooWide = fmt.Errorf("there are more than %d columns; export the ID column alone, or put each ID on a line of its own", maxColumns)

func isPlainIDName(name string) bool {
	return strings.EqualFold(name, "id") || strings.EqualFold(name, "ids")
}

var (
	idName   = regexp.MustCompile(`^[\pL\d_. -]*([_. -](?i:id)|[\p{Ll}\p{Lo}]I[dD])s?$`)
	keyName  = regexp.MustCompile(`(^|[_. -])(?i:no|nr|num|number|key|pk|ref|code|sn|uu?id|guid)\.?$|\p{Ll}(No|Number|Key|Ref|Code|Uuid)$|[号#]$`)
	timeName = regexp.MustCompile(`(^|[_. -])(?i:at|ts|time|timestamp|date|created|updated|[mnu]s|micros|nanos)$|\p{Ll}(At|Time|Timestamp)$`)
)

// isIDName reports a name such as order_id or orderId.
func isIDName(name []byte) bool { return matches(idName, name) }

func (c column) namedID() bool { return isPlainIDName(c.name) || isIDName([]byte(c.name)) }

// identifies reports a column whose name or values say that it identifies something.
// Short numbers alone do not: they may be amounts.
func (c column) identifies() bool {
	return c.namedID() || (c.long || c.spelled) && !matches(timeName, []byte(c.name))
}

// namedKey reports a name such as order_no.
func (c column) namedKey() bool { return matches(keyName, []byte(c.name)) }

// pickColumn returns the index of the column that the user named, or else of the obvious one.
func (s *scanner) pickColumn(columns []column) (int, error) {
	if s.Column != "" {
		return namedColumn(columns, s.Column)
	}
	if len(columns) == 1 {
		return 0, nil
	}
	if used := indexes(columns, func(c column) bool { return c != column{} }); len(used) == 1 {
		return used[0], nil
	}
	if long := indexes(columns, isLong); s.notation != nil && len(long) == 1 { // a notation is not mistaken for an amount or a time
		return long[0], nil
	}
	candidates := indexes(columns, func(c column) bool { return c.identifies() || c.ids > 0 && c.ids >= c.others })
	if len(candidates) == 0 {
		return 0, fmt.Errorf("no column holds IDs in the first rows; pick one with --column: %s", describe(columns, all(columns)))
	}
	picked, ok := obviousColumn(columns, candidates)
	if !ok && len(candidates) == 1 {
		return 0, fmt.Errorf("no column is plainly the one with the IDs; pick one with --column: %s", describe(columns, all(columns)))
	}
	if !ok {
		return 0, fmt.Errorf("several columns could hold the IDs; pick one with --column: %s", describe(columns, candidates))
	}
	c := columns[picked]
	if goesWithoutSaying := isPlainIDName(c.name) && len(indexes(columns, isLong)) <= 1 || c.long && len(candidates) == 1; !goesWithoutSaying {
		s.summary.Column = describe(columns, []int{picked})
	}
	return picked, nil
}

func isLong(c column) bool { return c.long }

func obviousColumn(columns []column, candidates []int) (int, bool) {
	long := indexes(columns, isLong)
	if plain := indexes(columns, func(c column) bool { return isPlainIDName(c.name) }); len(plain) == 1 {
		// A short id beside a long snowflake_id is a table halfway through its migration.
		return plain[0], len(long) == 0 || slices.Contains(long, plain[0]) || columns[plain[0]].spelled
	}
	// A link beside a long number is that number again, or another thing's.
	rivals := indexes(columns, func(c column) bool {
		return c.namedKey() || c.identifies() && (c.long || c.namedID() || len(long) == 0)
	})
	if len(rivals) != 1 {
		return 0, false
	}
	c := columns[rivals[0]]
	if c.long && c.namedID() || c.spelled {
		return rivals[0], true
	}
	// Any other column must be the only one with numbers.
	numbers := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return columns[i].spelled })
	return rivals[0], slices.Equal(numbers, rivals)
}

func namedColumn(columns []column, name string) (int, error) {
	named := indexes(columns, func(c column) bool { return c.name == name })
	if len(named) == 0 {
		named = indexes(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if len(named) == 1 {
		return named[0], nil
	}
	if len(named) > 1 {
		return 0, fmt.Errorf("several columns are named %.60q; give --column a number: %s", name, describe(columns, named))
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(columns) {
		return n - 1, nil
	}
	if len(columns) == 1 && columns[0].name == "" && !isNumeric([]byte(name)) {
		return 0, nil // a plain list, among files that need the name
	}
	return 0, fmt.Errorf("there is no column %.60q; give --column one of: %s", name, describe(columns, all(columns)))
}

func indexes(columns []column, keep func(column) bool) []int {
	var kept []int
	for i, c := range columns {
		if keep(c) {
			kept = append(kept, i)
		}
	}
	return kept
}

func all(columns []column) []int { return indexes(columns, func(column) bool { return true }) }

// describe lists columns as: 1 "id", 3 "user_id".
func describe(columns []column, which []int) string {
	const most = 30
	var parts []string
	for _, i := range which[:min(len(which), most)] {
		part := strconv.Itoa(i + 1)
		if name := columns[i].name; name != "" {
			part += fmt.Sprintf(" %.60q", name)
		}
		parts = append(parts, part)
	}
	if len(which) > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}
