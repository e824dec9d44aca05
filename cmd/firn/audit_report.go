package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/firn/firn/internal/app/audit"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/inspect/idtext"
	"github.com/firn/firn/snowflake"
)

// auditRows is the most rows of each table that a person is shown. JSON has them all.
const auditRows = 100

type auditFindings struct {
	audit.Report
	layout  snowflake.Layout
	empty   int64
	exact   bool   // the user vouches that nothing was rounded
	doubles string // the name of a file whose IDs all look like floating-point numbers
}

// mayBeRounded reports a repeat that rounding could have made of different IDs.
func (f auditFindings) mayBeRounded(id uint64) bool {
	return !f.exact && (idtext.FitsSpreadsheet(id) || f.doubles != "" && idtext.FitsFloatingPoint(id) || idtext.LooksRounded(id))
}

// roundingExplainsAll reports that floating point could have made every repeat.
func (f auditFindings) roundingExplainsAll() bool {
	if f.doubles == "" || f.Repeated == 0 {
		return false
	}
	for r := range f.Repeats() {
		if !idtext.FitsFloatingPoint(r.ID) {
			return false
		}
	}
	return true
}

type repeatRow struct {
	ID           uint64 `json:"id,string"`
	Count        int64  `json:"count"`
	Worker       int64  `json:"worker"`
	Time         string `json:"time"`
	MaybeRounded bool   `json:"maybe_rounded,omitempty"`
}

func (f auditFindings) repeatRow(r audit.Repeat) repeatRow {
	return repeatRow{r.ID, r.Count, r.Worker, auditTime(r.Time), f.mayBeRounded(r.ID)}
}

func (r repeatRow) cells() []any {
	if r.MaybeRounded {
		culprit := "floating point"
		if idtext.FitsSpreadsheet(r.ID) {
			culprit = "a spreadsheet"
		}
		r.Time += "  (perhaps different IDs that " + culprit + " rounded)"
	}
	return []any{r.ID, r.Count, r.Worker, r.Time}
}

type tallyRow struct {
	Worker   int64  `json:"worker"`
	IDs      int64  `json:"ids"`
	Repeated int64  `json:"repeated"`
	First    string `json:"first"`
	Last     string `json:"last"`
}

func (r tallyRow) cells() []any { return []any{r.Worker, r.IDs, r.Repeated, r.First, r.Last} }

func tallyRows(workers []audit.Worker) []tallyRow {
	rows := make([]tallyRow, len(workers))
	for i, w := range workers {
		rows[i] = tallyRow{w.Number, w.IDs, w.Repeated, auditTime(w.First), auditTime(w.Last)}
	}
	return rows
}

func auditTime(t time.Time) string { return t.UTC().Format(inspect.TimeFormat) }

// print writes the findings, and returns an error if an ID repeats.
func (f auditFindings) print(w io.Writer, asJSON bool) error {
	out := bufio.NewWriter(w)
	rounded := f.roundingExplainsAll()
	write := f.writeTables
	if asJSON {
		write = f.writeJSON
	} else if rounded {
		write = f.writeCounts // the tables would blame a worker
	}
	// Repeats are the result also when "| head" has closed the output, which is no failure by itself.
	switch err := cmp.Or(write(out), out.Flush()); {
	case rounded:
		return fmt.Errorf("repeated IDs: %d, but the IDs in %s were probably rounded by floating point, which makes different IDs equal: "+
			"none of them uses its lowest bits. To be sure, %s. If they are true, each with a sequence of 0, --exact lists the repeats",
			f.Repeated, f.doubles, idtext.ExportAgain)
	case f.Repeated > 0:
		return fmt.Errorf("repeated IDs: %d", f.Repeated)
	default:
		return err
	}
}

func (f auditFindings) writeCounts(w io.Writer) error {
	_, err := fmt.Fprintf(w, "IDs: %d read, %d distinct, %d repeated (layout %s)\n", f.IDs, f.Distinct, f.Repeated, f.layout)
	return err
}

func (f auditFindings) writeTables(w io.Writer) error {
	if err := f.writeCounts(w); err != nil {
		return err
	}
	fmt.Fprintln(w)
	var repeats []repeatRow
	for r := range f.Repeats() {
		if repeats = append(repeats, f.repeatRow(r)); len(repeats) == auditRows {
			break
		}
	}
	if len(repeats) > 0 {
		if err := printExcerpt(w, []string{"REPEATED ID", "COUNT", "WORKER", "TIME"}, repeats, f.Repeated); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	workers := tallyRows(f.Workers[:min(len(f.Workers), auditRows)])
	return printExcerpt(w, []string{"WORKER", "IDS", "REPEATED", "FIRST", "LAST"}, workers, int64(len(f.Workers)))
}

func printExcerpt[R row](w io.Writer, heading []string, rows []R, total int64) error {
	err := printRows(w, false, heading, rows)
	if more := total - int64(len(rows)); more > 0 {
		fmt.Fprintf(w, "and %d more; --json lists them all\n", more)
	}
	return err
}

// writeJSON writes one object. The repeats come last and one by one, since there may be millions.
func (f auditFindings) writeJSON(w io.Writer) error {
	head, err := json.Marshal(struct {
		Layout   string     `json:"layout"`
		IDs      int64      `json:"ids"`
		Distinct int64      `json:"distinct"`
		Repeated int64      `json:"repeated"`
		Empty    int64      `json:"empty"`
		Workers  []tallyRow `json:"workers"`
	}{f.layout.String(), f.IDs, f.Distinct, f.Repeated, f.empty, tallyRows(f.Workers)})
	if err != nil {
		return err
	}
	fmt.Fprintf(w, `%s,"repeats":[`, head[:len(head)-1])
	comma := ""
	for r := range f.Repeats() {
		text, err := json.Marshal(f.repeatRow(r))
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s", comma, text)
		}
		if err != nil {
			return err
		}
		comma = ","
	}
	_, err = fmt.Fprintln(w, "]}")
	return err
}
