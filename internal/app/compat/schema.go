package compat

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/segment"
)

// A schema is how another system's table holds keys. Its statements are
// written for MySQL, and name the table in the letter case that system uses.
type schema struct {
	name        string
	keyColumn   string
	valueColumn string
	stepColumn  string // NULL if there is none

	// lag is the mark minus the stored value: 1 where that is the last ID reserved.
	lag int64

	// insert takes the key, the value, and the step or else the value again.
	insert string

	// beginColumn, if any, holds the first ID of the range last reserved.
	beginColumn string
}

const noColumn = "NULL"

var schemas = []schema{{
	name:        "SEGMENT_ID_TABLE",
	keyColumn:   "business",
	valueColumn: "`end`",
	stepColumn:  noColumn,
	lag:         1,
	insert:      "INSERT INTO SEGMENT_ID_TABLE (business, `end`, `begin`) VALUES (?, ?, ?)",
	beginColumn: "`begin`",
}, {
	name:        "leaf_alloc",
	keyColumn:   "biz_tag",
	valueColumn: "max_id",
	stepColumn:  "step",
	insert:      "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES (?, ?, ?)",
}}

func findSchema(name string) (schema, error) {
	for _, s := range schemas {
		if strings.EqualFold(name, s.name) {
			return s, nil
		}
	}
	return schema{}, fmt.Errorf("%w: segment table %.80q must be SEGMENT_ID_TABLE or leaf_alloc", firn.ErrInvalid, name)
}

func (s schema) selectRows() string {
	return fmt.Sprintf("SELECT %s, %s, %s FROM %s", s.keyColumn, s.valueColumn, s.stepColumn, s.name)
}

// A row is a key as a table has it. People add rows by hand, so anything may be NULL.
type row struct {
	ledger.Entry
	value *int64
}

func (s schema) scan(into func(...any) error) (row, error) {
	var (
		r    row
		key  *string
		step *int64
	)
	if err := into(&key, &r.value, &step); err != nil {
		return row{}, err
	}
	if key != nil {
		r.Name = *key
	}
	if r.value != nil {
		r.Mark = min(*r.value, math.MaxInt64-s.lag) + s.lag
	}
	if r.Step = segment.DefaultStep; step != nil && *step > 0 {
		r.Step = *step
	}
	return r, nil
}

// translate rewrites a statement for the kind of database.
func translate(kind, statement string) string {
	switch kind {
	case "sqlite": // it locks the whole file instead
		return strings.TrimSuffix(statement, forUpdate)
	case "postgres":
		for n := 1; strings.Contains(statement, "?"); n++ {
			statement = strings.Replace(statement, "?", "$"+strconv.Itoa(n), 1)
		}
		return strings.ReplaceAll(statement, "`", `"`)
	}
	return statement
}
