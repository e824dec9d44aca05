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
	long        bool   // it has a value as long as a snowflake ID
}

func (c *column) observe(cell []byte) {
	switch {
	case isOrWasID(cell):
		c.ids++
		c.long = c.long || len(cell) >= longDigits || !isID(cell)
	case !isNull(cell):
		c.others++
	}
}

func isPlainIDName(name string) bool {
	return strings.EqualFold(name, "id") || strings.EqualFold(name, "ids")
}

var idName = regexp.MustCompile(`^[\pL\d_. -]*([_. -](?i:id)|[a-z]I[dD])s?$`)

// isIDName reports a name such as order_id or orderId.
func isIDName(name []byte) bool { return idName.Match(name) }

// pickColumn returns the index of the column that the user named, or else of the obvious one.
func (s *scanner) pickColumn(columns []column) (int, error) {
	if s.column != "" {
		return namedColumn(columns, strings.TrimSpace(s.column))
	}
	if len(columns) == 1 {
		return 0, nil
	}
	candidates := indexes(columns, func(c column) bool {
		return c.long || c.ids > 0 && c.ids >= c.others || isPlainIDName(c.name) || idName.MatchString(c.name)
	})
	if len(candidates) == 0 {
		return 0, fmt.Errorf("no column holds IDs in the first rows; pick one with --column: %s", describe(columns, all(columns)))
	}
	picked, ok := obviousColumn(columns, candidates)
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
	plain := indexes(columns, func(c column) bool { return isPlainIDName(c.name) })
	long := indexes(columns, isLong)
	switch {
	case len(candidates) == 1:
		return candidates[0], true
	case len(plain) == 1:
		// A short id beside a long snowflake_id is a table halfway through its migration.
		return plain[0], len(long) == 0 || slices.Contains(long, plain[0])
	case len(plain) == 0 && len(long) == 1:
		return long[0], idName.MatchString(columns[long[0]].name)
	}
	return 0, false
}

func namedColumn(columns []column, name string) (int, error) {
	matches := indexes(columns, func(c column) bool { return c.name == name })
	if len(matches) == 0 {
		matches = indexes(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return 0, fmt.Errorf("several columns are named %.60q; give --column a number: %s", name, describe(columns, matches))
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
