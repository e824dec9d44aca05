package respapi

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
)

// A writer encodes replies. Its bufio.Writer keeps the first error, and Flush reports it.
type writer struct {
	*bufio.Writer
	resp3   bool
	scratch [32]byte
}

func (w *writer) header(kind byte, n int64) {
	line, _ := firn.ID(n).AppendText(append(w.scratch[:0], kind))
	w.raw(append(line, '\r', '\n'))
}

func (w *writer) raw(encoded []byte) { _, _ = w.Write(encoded) }

func (w *writer) line(parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
	_, _ = w.WriteString("\r\n")
}

func (w *writer) status(text string) { w.line("+", text) }
func (w *writer) integer(n int64)    { w.header(':', n) }
func (w *writer) array(n int)        { w.header('*', int64(n)) }

func (w *writer) bulk(text string) {
	w.header('$', int64(len(text)))
	w.line(text)
}

func (w *writer) bulks(texts ...string) {
	for _, text := range texts {
		w.bulk(text)
	}
}

func (w *writer) bulkID(id firn.ID) {
	var digits [20]byte
	text, _ := id.AppendText(digits[:0])
	encoded := strconv.AppendInt(append(w.scratch[:0], '$'), int64(len(text)), 10)
	encoded = append(append(encoded, '\r', '\n'), text...)
	w.raw(append(encoded, '\r', '\n'))
}

// pairs starts a map, which in RESP2 is an array of keys and values.
func (w *writer) pairs(n int) {
	if w.resp3 {
		w.header('%', int64(n))
	} else {
		w.array(2 * n)
	}
}

func (w *writer) null() {
	if w.resp3 {
		w.line("_")
	} else {
		w.line("$-1")
	}
}

// oneLine keeps a message from ending its reply early and posing as the next.
var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (w *writer) errorf(prefix, format string, args ...any) {
	w.line("-", prefix, " ", oneLine.Replace(fmt.Sprintf(format, args...)))
}

// failure reports an error of the service.
func (w *writer) failure(err error) { w.errorf(service.Classify(err).RedisPrefix(), "%v", err) }
