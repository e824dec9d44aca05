package backfill

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A table is what the database says of the user's table.
type table struct {
	relation relation
	name     string // quoted, for use in SQL
	identity string // tells it from tables of this name in other databases
	columns  []*column
	key      []*column // the primary key, or else a unique one without NULLs

	partitioned bool

	target, time *column // time is optional
}

// A column is described in SQL's terms, so that only its dialect knows its type.
type column struct {
	name, quoted, typeName string

	integer   bool
	counts    bool // takes its values from auto-increment or a sequence
	loose     bool // may hold values of another type, as in SQLite
	holdsIDs  bool // a plain 64-bit integer
	zoned     bool // its times are instants, not wall-clock readings
	selfTimed bool // MySQL's ON UPDATE CURRENT_TIMESTAMP

	asKey   string                   // selects the value as text
	literal func(text string) string // turns that text back into SQL
	asTime  string                   // selects the value for readTime

	// MySQL's literal is fromText(encode(text)).
	encode   func(text string) string
	fromText string // a format, with the text's expression as its argument
}

// A key holds the text of each key column of one row.
type key []string

func (k key) equal(other key) bool { return slices.Equal(k, other) }

// findTable returns nil if there is no such table.
func findTable(ctx context.Context, d dialect, typed string) (*table, error) {
	for _, name := range possibleNames(typed) {
		t, err := d.describe(ctx, name[0], name[1])
		if err != nil {
			return nil, fmt.Errorf("read the definition of table %q: %w", typed, err)
		}
		if t != nil {
			return t, nil
		}
	}
	return nil, nil
}

// possibleNames lists the schema and table that a typed name may mean, the most literal first.
func possibleNames(typed string) [][2]string {
	names := [][2]string{{"", typed}, {"", unquote(typed)}}
	for i, c := range typed {
		if c == '.' {
			names = append(names, [2]string{unquote(typed[:i]), unquote(typed[i+1:])})
		}
	}
	for _, name := range names {
		names = append(names, [2]string{strings.ToLower(name[0]), strings.ToLower(name[1])})
	}
	return slices.Compact(names)
}

func unquote(name string) string {
	name = strings.TrimSpace(name)
	for _, mark := range []string{`"`, "`"} {
		if len(name) > 2 && strings.HasPrefix(name, mark) && strings.HasSuffix(name, mark) {
			return strings.ReplaceAll(name[1:len(name)-1], mark+mark, mark)
		}
	}
	return name
}

func quote(mark, text string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

// choose finds the columns that the user named, and refuses a table that cannot be filled.
func (t *table) choose(opts Options) (err error) {
	if t.target, err = t.column(opts.Column); err != nil {
		return fmt.Errorf("%w; add it as a BIGINT that may be NULL", err)
	}
	switch {
	case !t.target.holdsIDs:
		return invalid("column %s is %s, and IDs need a plain 64-bit integer; make it a BIGINT", t.target.quoted, t.target.typeName)
	case len(t.key) == 0:
		return t.errNoKey()
	case slices.Contains(t.key, t.target):
		return invalid("column %s is part of the key of %s; add a new BIGINT column and fill that", t.target.quoted, t.name)
	case opts.TimeColumn == "":
		return nil
	}
	if t.time, err = t.column(opts.TimeColumn); t.time == t.target {
		return invalid("the time column and the ID column are both %s", t.target.quoted)
	}
	return err
}

func (t *table) errNoKey() error {
	return invalid("%s has no primary key, and no unique index on NOT NULL columns, to tell its rows apart; add one", t.name)
}

func (t *table) column(typed string) (*column, error) {
	var names []string
	var similar []*column
	for _, c := range t.columns {
		if c.name == typed {
			return c, nil
		}
		if strings.EqualFold(c.name, unquote(typed)) {
			similar = append(similar, c)
		}
		names = append(names, c.quoted)
	}
	if len(similar) == 1 {
		return similar[0], nil
	}
	return nil, invalid("%s has no column %q (it has %s)", t.name, typed, strings.Join(names, ", "))
}

func (t *table) setKey(names []string) error {
	for _, name := range names {
		c, err := t.column(name)
		if err != nil {
			return err
		}
		t.key = append(t.key, c)
	}
	return nil
}

// eachKey renders every key column and joins the results.
func (t *table) eachKey(separator string, render func(i int, c *column) string) string {
	parts := make([]string, len(t.key))
	for i, c := range t.key {
		parts[i] = render(i, c)
	}
	return strings.Join(parts, separator)
}

// keyList names the key columns of the table, which every statement calls t.
func (t *table) keyList() string {
	return t.eachKey(", ", func(_ int, c *column) string { return "t." + c.quoted })
}

// compareKey returns the condition that a row's key is >, >= or <= k.
func (t *table) compareKey(operator string, k key) string {
	if t.key[0].encode == nil || len(k) == 1 {
		return fmt.Sprintf("(%s) %s (%s)", t.keyList(), operator, t.eachKey(", ", func(i int, c *column) string { return c.literal(k[i]) }))
	}
	// MySQL uses no index to compare rows, so the comparison is spelled out.
	last := len(k) - 1
	condition := fmt.Sprintf("t.%s %s %s", t.key[last].quoted, operator, t.key[last].literal(k[last]))
	for i := last - 1; i >= 0; i-- {
		condition = fmt.Sprintf("(t.%s %s %s OR t.%[1]s = %[3]s AND %s)", t.key[i].quoted, operator[:1], t.key[i].literal(k[i]), condition)
	}
	return condition
}

// isEmpty is written so that no index on the column tempts the planner away from the key.
func (t *table) isEmpty() string { return "COALESCE(t." + t.target.quoted + ", 0) = 0" }

func (t *table) describeKey(k key) string {
	return t.eachKey(" ", func(i int, c *column) string {
		text := fmt.Sprintf("%.80q", k[i])
		if plain := text[1 : len(text)-1]; c.integer || strings.HasPrefix(plain, "'") {
			text = plain
		}
		return c.name + "=" + text
	})
}

// padded writes ids as 19 digits each, so that SUBSTR finds any of them at once.
func padded(ids []int64) []byte {
	const zeros = "0000000000000000000"
	text := make([]byte, 0, len(ids)*len(zeros))
	var buffer [len(zeros)]byte
	for _, id := range ids {
		digits := strconv.AppendInt(buffer[:0], id, 10)
		text = append(append(text, zeros[len(digits):]...), digits...)
	}
	return text
}
