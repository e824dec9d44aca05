// Package sqlfunc writes the scripts that let a database issue snowflake IDs by
// itself, from a worker that was set aside for it.
//
// Both scripts keep one counter of slots, where a slot is a tick and a sequence
// read as one number. A call raises the counter to the clock's tick if it is
// behind, and takes the next slot. The counter never falls and ignores
// rollbacks, so the clock decides only which time an ID shows.
package sqlfunc

import (
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"math"
	"strings"
	"text/template"

	"github.com/firn/firn/internal/engine"
	"github.com/firn/firn/snowflake"
)

// A Dialect is a family of databases that share a script.
type Dialect string

// The dialects. MySQL's script also serves MariaDB.
const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
)

//go:embed *.sql.tmpl
var files embed.FS

var templates = template.Must(template.ParseFS(files, "*.sql.tmpl"))

// A Worker is a set-aside worker, and where that is recorded.
type Worker struct {
	Number    int64
	Layout    snowflake.Layout
	Namespace string
	Store     string // without its password
}

// values is what the templates see.
type values struct {
	Worker
	engine.Shape
	Token      string // tells this script from every other
	WorkerBits uint64 // the ID of tick 0 and sequence 0
	PastEnd    uint64 // stands for every time from the layout's end on
}

// Script returns the statements that define the functions.
func Script(dialect Dialect, format Format, w Worker) (string, error) {
	shape := engine.ShapeOf(w.Layout.Epoch(), w.Layout.Tick(), w.Layout.Fields())
	v := values{
		Worker: w, Shape: shape, Token: rand.Text(),
		WorkerBits: shape.Compose(0, w.Number, 0),
		PastEnd:    min(shape.Compose(shape.Ticks, 0, 0), math.MaxInt64),
	}
	var header, body strings.Builder
	if err := errors.Join(templates.ExecuteTemplate(&header, "header.sql.tmpl", v),
		templates.ExecuteTemplate(&body, string(dialect)+".sql.tmpl", v)); err != nil {
		return "", fmt.Errorf("write the %s script: %w", dialect, err)
	}
	return format.write(dialect, header.String()+"\n", body.String())
}
