package backfill

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// What to do about the triggers that the fill's UPDATE sets off.
const (
	FireTriggers = "fire"
	SkipTriggers = "skip"
)

// A trigger is one that an UPDATE of its table can fire. PostgreSQL's rules count too.
type trigger struct {
	name, table string
	columns     []string // it fires only for these; empty means for all
	onlyOnMove  bool     // fires only when a row moves to another partition
	code        string   // empty if it cannot be read

	off, on string // the statements that stop it and bring it back as it was
	fixed   string // why this account cannot run those inside a transaction; empty if it can
}

const (
	anyName = "(?:\"[^\"]*\"|`[^`]*`|\\[[^\\]]*\\]|[\\pL\\w$]+)"

	// An assignment starts a statement or follows a comma, which a comparison does not.
	beforeAssignment = `(?:^|[;,]|\b(?:begin|then|else|loop|set)\b)\s*`
)

var (
	quotedOrComment = regexp.MustCompile("(?s)\"[^\"]*\"|`[^`]*`|'[^']*'" + `|--[^\n]*|/\*.*?\*/|(?m:^\s*#[^\n]*)`)
	returnsItsRow   = regexp.MustCompile(`(?i)\breturn\s+(?:new|old|null|coalesce\s*\(\s*(?:new|old)\s*,\s*(?:new|old)\s*\))\s*;`)
	changesARow     = regexp.MustCompile(`(?is)` + beforeAssignment + "[:`\"]?new\\b[`\"]?" + `(?:\s*\.\s*` + anyName + `|\[[^\]]*\])*\s*:?=` +
		`|\binto\s+(?:strict\s+)?(?:\w+\s*,\s*)*new\b|\bupdate\s[^;]*\bset\b|\b(?:execute|call|return)\s`)
)

// withoutProse blanks the comments and strings in code.
func withoutProse(code string) string {
	if strings.Contains(code, `\'`) { // where a string ends then depends on settings
		return code
	}
	return quotedOrComment.ReplaceAllStringFunc(code, func(text string) string {
		if text[0] == '"' || text[0] == '`' {
			return text
		}
		return " "
	})
}

// mayChangeRows judges by the trigger's code, and takes a doubt for a yes. Setting the ID column does not count.
func (t trigger) mayChangeRows(idColumn string) bool {
	id := "[\"`\\[]?" + regexp.QuoteMeta(idColumn) + "[\"`\\]]?"
	setsOnlyID := regexp.MustCompile(`(?i)\bnew\.` + id + `\s*:?=|\bset\s+` + id + `\s*=[^,;]*;`)
	code := returnsItsRow.ReplaceAllString(withoutProse(t.code), ";")
	return t.code == "" || changesARow.MatchString(setsOnlyID.ReplaceAllString(code, " ;"))
}

// findTriggers names the triggers that the fill would set off.
func (j *Job) findTriggers(ctx context.Context) error {
	all, err := j.dialect.updateTriggers(ctx, j.relation)
	if err != nil {
		return fmt.Errorf("read the triggers of %s: %w", j.name, err)
	}
	isTarget := func(name string) bool { return strings.EqualFold(name, j.target.name) }
	j.triggers = slices.DeleteFunc(all, func(t trigger) bool {
		return t.onlyOnMove || len(t.columns) > 0 && !slices.ContainsFunc(t.columns, isTarget)
	})
	effect := "runs for the rows that are filled, as for any UPDATE"
	if j.Triggers == SkipTriggers {
		effect = "is skipped for the rows that are filled"
	}
	for _, name := range j.nameTriggers(func(trigger) bool { return true }) {
		j.Notice(fmt.Sprintf("Trigger %s %s.", name, effect))
	}
	if p, ok := j.dialect.(postgres); ok && j.Triggers == SkipTriggers && len(j.triggers) > 0 {
		if p.silenceTriggers(ctx, j.name) {
			j.triggers = nil
		} else {
			j.Notice("Writers will wait for each batch, since its triggers can be switched off here only under a lock.")
		}
	}
	return nil
}

// nameTriggers names a trigger once, however many partitions have it.
func (j *Job) nameTriggers(wanted func(trigger) bool) (names []string) {
	named := map[string]bool{}
	for _, t := range j.triggers {
		if wanted(t) && !named[t.name] {
			named[t.name], names = true, append(names, fmt.Sprintf("%q of %s", t.name, t.table))
		}
	}
	return names
}

// CheckTriggers fails if the fill could overwrite other columns without the user's consent, or cannot skip what it was told to.
func (j *Job) CheckTriggers() error {
	switch j.Triggers {
	case FireTriggers:
		return nil
	case SkipTriggers:
		if i := slices.IndexFunc(j.triggers, func(t trigger) bool { return t.fixed != "" }); i >= 0 {
			return fmt.Errorf("cannot skip trigger %q: %s", j.triggers[i].name, j.triggers[i].fixed)
		}
		return nil
	}
	names := j.nameTriggers(func(t trigger) bool { return t.mayChangeRows(j.target.name) })
	if len(names) == 0 {
		return nil
	}
	cure := "add --triggers skip to fill without them"
	if j.Kind == "mysql" {
		cure = fmt.Sprintf("put their bodies inside IF NEW.%s <=> OLD.%[1]s THEN ... END IF, so that they pass over the fill", j.target.quoted)
	}
	return fmt.Errorf("triggers may overwrite other columns, such as the time of each row's last change: %s.\n"+
		"Nothing was written. To keep those values, %s. To let the triggers run, add --triggers fire", strings.Join(names, ", "), cure)
}

// skipTriggers returns the statements around a batch's UPDATE. Being in its transaction, they show to no other session.
func (j *Job) skipTriggers() (off, on []string) {
	if j.Triggers != SkipTriggers || len(j.triggers) == 0 {
		return nil, nil
	}
	if off, on = switches(j.triggers); j.Kind == "postgres" {
		off = aroundPostgresSwitches(off)
	}
	return off, on
}

// switches returns the statements that go before and after an UPDATE that must not fire the triggers.
func switches(triggers []trigger) (off, on []string) {
	for _, t := range triggers {
		off, on = append(off, t.off), append(on, t.on)
	}
	return off, on
}
