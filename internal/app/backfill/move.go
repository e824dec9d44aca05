package backfill

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// catalogueTimeout bounds the reading of what depends on a key.
const catalogueTimeout = 2 * time.Minute

// A relation names a table, without quotes.
type relation struct{ schema, name string }

func (r relation) String() string { return strings.TrimPrefix(r.schema+"."+r.name, ".") }

// A place names a column, without quotes.
type place struct {
	relation
	column string
}

func (p place) String() string { return fmt.Sprintf("%s (%s)", p.relation, p.column) }

// A foreignKey pairs each referring column with the one that it refers to.
type foreignKey struct {
	name     string
	from, to []place
	actions  string
	drop     string // only where the dialect knows these from the list of keys
	add      string
}

// A Move takes a table's key off auto-increment, with every column that holds that key.
//
// The columns stay where they are: they are widened, and in a swap their values are
// replaced. So indexes, constraints, defaults, comments and rights stay by themselves.
// Only what the database will not alter a column under is dropped and made again.
type Move struct {
	mark   string // quotes names
	key    place
	filled string // the column with the new IDs; empty if the old keys stay

	columns     []place // the key first
	foreignKeys []foreignKey

	dependents []string // for people to read
	byHand     []string // what the script cannot know
	obstacles  []string // what must change before there can be a script
	script     []string // statements with their endings, and comments
}

// ReadMove reads what depends on the table's key, and works out the steps. It writes nothing.
// The old keys stay if the job has no column to fill.
func (j *Job) ReadMove(ctx context.Context) (*Move, error) {
	ctx, cancel := context.WithTimeout(ctx, catalogueTimeout)
	defer cancel()
	// On a session of its own, a timeout cannot cost the job its lock.
	s, d, err := connect(ctx, j.db, j.Kind)
	if err != nil {
		return nil, err
	}
	defer s.close()
	m := &Move{mark: d.quoteMark()}
	if j.target != nil {
		m.filled = j.target.name
	}
	if len(j.key) == 0 {
		return nil, j.errNoKey()
	}
	old := j.oldKey()
	m.key = place{j.relation, cmp.Or(old, j.key[0]).name}
	m.columns = []place{m.key}
	if err := m.read(ctx, d, j.References); err != nil {
		return nil, fmt.Errorf("read what depends on %s: %w", m.key, err)
	}
	if old == nil {
		m.byHand, m.obstacles = nil, []string{"The key is not one integer for each row, so a swap needs new types and queries. Keep both columns."}
	}
	return m, nil
}

// oldKey returns the key's auto-increment column, or the one that plays its part.
func (t *table) oldKey() *column {
	for _, fits := range []func(*column) bool{
		func(c *column) bool { return c.counts },
		func(c *column) bool { return len(t.key) == 1 || strings.EqualFold(c.name, "id") },
	} {
		if i := slices.IndexFunc(t.key, func(c *column) bool { return c.integer && fits(c) && slices.Contains(t.columns, c) }); i >= 0 {
			return t.key[i]
		}
	}
	return nil
}

func (m *Move) read(ctx context.Context, d dialect, references []string) error {
	for _, typed := range references {
		p, err := findPlace(ctx, d, typed)
		if err != nil {
			return err
		}
		m.include(p)
	}
	earlier, err := d.describe(ctx, m.key.schema, m.ownName(oldKeysSuffix))
	if err != nil {
		return err
	}
	if earlier != nil && m.swaps() {
		m.blocked("%s exists, so a swap has been run or begun. If that table is empty, drop it; otherwise keep it, and finish that swap's own script.", earlier.relation)
	}
	all, err := d.foreignKeys(ctx)
	if err != nil {
		return err
	}
	m.follow(all)
	if err := m.noteLookalikes(ctx, d, all); err != nil {
		return err
	}
	return d.planMove(ctx, m)
}

// findPlace finds a column that was typed as TABLE.COLUMN.
func findPlace(ctx context.Context, d dialect, typed string) (place, error) {
	if dot := strings.LastIndex(typed, "."); dot > 0 {
		t, err := findTable(ctx, d, typed[:dot])
		if err != nil {
			return place{}, err
		}
		if t != nil {
			c, err := t.column(typed[dot+1:])
			if err != nil {
				return place{}, err
			}
			return place{t.relation, c.name}, nil
		}
	}
	return place{}, invalid("the reference %q names no table that this account can see; write it as TABLE.COLUMN", typed)
}

func (m *Move) moves(p place) bool { return slices.Contains(m.columns, p) }

func (m *Move) include(p place) {
	if !m.moves(p) {
		m.columns = append(m.columns, p)
	}
}

// follow includes every column that refers to an included one, however indirectly.
func (m *Move) follow(all []foreignKey) {
	for next := 0; next < len(m.columns); next++ {
		for _, fk := range all {
			if i := slices.Index(fk.to, m.columns[next]); i >= 0 {
				m.include(fk.from[i])
			}
		}
	}
	for _, fk := range all {
		for i, from := range fk.from {
			if m.moves(from) && !m.moves(fk.to[i]) {
				m.blocked("%s refers to %s, whose values would stay. Move that table instead, or drop the foreign key.", from, fk.to[i])
			}
		}
		if slices.ContainsFunc(fk.to, m.moves) {
			m.foreignKeys = append(m.foreignKeys, fk)
			m.found(strings.Join(strings.Fields(fmt.Sprintf("foreign key %s of %s to %s %s", fk.name, listPlaces(fk.from), listPlaces(fk.to), fk.actions)), " "), "")
		}
	}
}

func listPlaces(places []place) string {
	all := places[0]
	for _, p := range places[1:] {
		all.column += ", " + p.column
	}
	return all.String()
}

// addPair adds one pair of columns to the last foreign key, or starts another.
func addPair(all []foreignKey, fk foreignKey, first bool, from, to place) []foreignKey {
	if first {
		all = append(all, fk)
	}
	last := &all[len(all)-1]
	last.from, last.to = append(last.from, from), append(last.to, to)
	return all
}

// noteLookalikes names the columns that are called like references to the key, but have no foreign key.
func (m *Move) noteLookalikes(ctx context.Context, d dialect, declared []foreignKey) error {
	table := regexp.QuoteMeta(m.key.name)
	stem := regexp.MustCompile(`(?i)(ies|es|s)$`).ReplaceAllString(table, "(?:$1|y|e)?")
	pattern := regexp.MustCompile(`(?i)(^|_)` + stem + `_?id$`)
	candidates, err := d.idColumns(ctx, m.key.schema)
	for _, p := range candidates {
		refers := func(fk foreignKey) bool { return slices.Contains(fk.from, p) }
		if pattern.MatchString(p.column) && !m.moves(p) && !slices.ContainsFunc(declared, refers) && p != (place{m.key.relation, m.filled}) {
			m.manual("%s has no foreign key, so it is left as it is. If it holds this key, add --reference %s.%s", p, p.relation, p.column)
		}
	}
	return err
}

// tables lists each table that has a moved column, once.
func (m *Move) tables() (tables []relation) {
	for _, p := range m.columns {
		if !slices.Contains(tables, p.relation) {
			tables = append(tables, p.relation)
		}
	}
	return tables
}

func (m *Move) columnsOf(table relation) (names []string) {
	for _, p := range m.columns {
		if p.relation == table {
			names = append(names, p.column)
		}
	}
	return names
}

func (m *Move) swaps() bool { return m.filled != "" }

// found lists a dependent, and asks for a look at it if its definition has a key's value in it.
func (m *Move) found(what, definition string) {
	m.dependents = append(m.dependents, what)
	const (
		comparison = `(?:[<>!]?=|<>?|>|\bin\b|\bbetween\b|\bdefault\b)(?:\s*(?:any|all)\s*\(array)?`
		number     = `[\s(\[']*(?:0,\s*)?[1-9]`
		typeName   = `(?:\s+\w*int\w*(?:\(\d+\))?(?:\s+(?:unsigned|not|null))*)?`
	)
	var names []string
	for _, p := range m.columns {
		names = append(names, p.column)
	}
	if m.swaps() && regexp.MustCompile(anyWord(names)+`\)?`+typeName+`\s*`+comparison+number).MatchString(definition) {
		m.manual("The %s seems to have an old key written into it, which the swap does not replace.", what)
	}
}

// foundCode asks for a look at a routine that names a moved table, since no catalogue says what it does with the key.
func (m *Move) foundCode(what, code string) {
	if m.isNamedIn(code) {
		m.found(what, code)
		m.manual("The %s names a table that changes. Where it holds the key, it needs 64 bits.", what)
	}
}

func (m *Move) isNamedIn(code string) bool {
	var names []string
	for _, table := range m.tables() {
		names = append(names, table.name)
	}
	return regexp.MustCompile(anyWord(names)).MatchString(code)
}

// anyWord returns a pattern for any of the names, quoted or not.
func anyWord(names []string) string {
	doubled := strings.NewReplacer(`"`, `"+`, "`", "`+")
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = doubled.Replace(regexp.QuoteMeta(strings.ToValidUTF8(name, "")))
	}
	return `(?i)(?:^|[^\pL\w])(?:` + strings.Join(patterns, "|") + ")(?:[\"`\\]]|\\b|$|[^\\pL\\w])"
}

func (m *Move) manual(format string, args ...any) { m.byHand = addOnce(m.byHand, format, args) }

func (m *Move) blocked(format string, args ...any) { m.obstacles = addOnce(m.obstacles, format, args) }

func addOnce(lines []string, format string, args []any) []string {
	if line := fmt.Sprintf(format, args...); !slices.Contains(lines, line) {
		return append(lines, line)
	}
	return lines
}

// Dependents describes all that depends on the old key, and what of it needs a person.
func (m *Move) Dependents() string {
	list := cmp.Or(listLines("", "These depend on the old key, "+m.key.String()+":", m.dependents),
		oneLine("Nothing that the database knows of depends on the old key, "+m.key.String()+".")+"\n")
	return list + m.caveats("")
}
