package sqlfunc

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A Format is a way to write statements down. It is a command-line flag's value.
type Format string

// The formats.
const (
	Client Format = "client" // for psql and mysql
	Plain  Format = "plain"  // for one call of a driver that takes several statements
	JSON   Format = "json"   // an array, for a driver that takes one statement at a time
)

// delimiter ends each statement in a template, and in MySQL's client.
const delimiter = " //\n"

func (f Format) String() string { return string(f) }

// Type names the flag's value in help texts.
func (Format) Type() string { return "FORMAT" }

// Set accepts the name of a format.
func (f *Format) Set(name string) error {
	if *f = Format(name); *f != Client && *f != Plain && *f != JSON {
		return fmt.Errorf("choose %s, %s or %s", Client, Plain, JSON)
	}
	return nil
}

// write puts a header of comments before the body, each of whose statements ends with the delimiter.
func (f Format) write(dialect Dialect, header, body string) (string, error) {
	switch {
	case f == JSON:
		statements := strings.Split(strings.TrimSuffix(body, delimiter), delimiter)
		statements[0] = header + statements[0]
		text, err := json.MarshalIndent(statements, "", "  ")
		return string(text) + "\n", err
	case f == Client && dialect == MySQL:
		return header + "DELIMITER //\n\n" + body + "\nDELIMITER ;\n", nil
	}
	return header + strings.ReplaceAll(body, delimiter, ";\n"), nil
}
