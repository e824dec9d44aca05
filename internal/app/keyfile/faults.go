package keyfile

import (
	"fmt"
	"strings"

	"github.com/firn/firn"
)

// maxShownFaults keeps the error for a wholly wrong file on one screen.
const maxShownFaults = 20

// Faults gathers what is wrong with the lines of a file.
type Faults struct {
	shown []string
	count int
}

// Add notes what is wrong with a line.
func (f *Faults) Add(line int, err error) {
	if f.count++; f.count <= maxShownFaults {
		f.shown = append(f.shown, fmt.Sprintf("line %d: %s", line, strings.TrimPrefix(err.Error(), firn.ErrInvalid.Error()+": ")))
	}
}

// Err returns the faults as one error, a line for each, or nil.
func (f *Faults) Err() error {
	if f.count == 0 {
		return nil
	}
	return f
}

func (f *Faults) Error() string {
	text := strings.Join(f.shown, "\n")
	if f.count > len(f.shown) {
		text += fmt.Sprintf("\nand %d more", f.count-len(f.shown))
	}
	return text
}
