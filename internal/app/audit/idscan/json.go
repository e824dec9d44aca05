package idscan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/firn/firn/internal/app/inspect/idtext"
)

var jsonStart = regexp.MustCompile(`^(\{|\[\s*($|[-\]\d"{]))`)

func startsJSON(text []byte) bool { return jsonStart.Match(bytes.TrimSpace(text)) }

// scanJSON reads objects and arrays: one a line, several on a line, or indented over many.
func (s *scanner) scanJSON() error {
	reader := jsonReader{scanner: s}
	var value line
	depth := 0
	for {
		l, ok := s.lines.next()
		if !ok {
			break
		}
		for rest := bytes.TrimSpace(l.text); len(rest) > 0; rest = bytes.TrimSpace(rest) {
			if depth == 0 {
				if rest[0] == ',' { // rows cut out of an array
					rest = rest[1:]
					continue
				}
				value = line{value.text[:0], l.number}
			}
			var n int
			n, depth = valueEnd(rest, depth)
			value.text, rest = append(value.text, rest[:n]...), rest[n:]
			if depth == 0 {
				if err := reader.read(value); err != nil {
					return err
				}
			}
		}
		if value.text = append(value.text, '\n'); depth > 0 && len(value.text) > maxLineBytes {
			return fmt.Errorf("line %d: the JSON value does not end within %d MiB; complete it, or export one object a line", value.number, maxLineBytes>>20)
		}
	}
	if depth > 0 {
		return fmt.Errorf("line %d: the JSON value is cut short; complete or delete it", value.number)
	}
	return nil
}

// valueEnd follows brackets until the outermost one closes or text ends. It
// returns the bytes it passed and how many brackets are still open.
func valueEnd(text []byte, depth int) (n, open int) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 {
				return i + 1, 0
			}
		}
	}
	return len(text), depth
}

// stringEnd returns the index of the quote that ends the string opened at start.
func stringEnd(text []byte, start int) int {
	i := start + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

type jsonReader struct {
	*scanner
	walker
	picked bool
	member []byte // the dotted path of the IDs; empty in an array of bare IDs
}

func (r *jsonReader) read(value line) error {
	if !json.Valid(value.text) {
		if isComment(value.text) || isDecoration(value.text) {
			return r.skipTitles([]line{value})
		}
		cause := json.Unmarshal(value.text, new(json.RawMessage))
		return fmt.Errorf("line %d: %.60q is not valid JSON (%w); correct or delete it", value.number, value.text, cause)
	}
	if !r.picked {
		if err := r.pickMember(value); err != nil || !r.picked {
			return err
		}
	}
	found := false
	err := r.walk(value.text, func(path, cell []byte, lineOffset int) error {
		if bytes.Equal(path, r.member) {
			found = true
			return r.take(unescape(cell), value.number+lineOffset)
		}
		return nil
	})
	if found {
		return err
	}
	r.summary.Empty++
	return r.walk(value.text, func(path, cell []byte, _ int) error {
		if k := r.kindOf(unescape(cell)); k == longID || k != null && bytes.EqualFold(lastName(path), lastName(r.member)) {
			return fmt.Errorf("line %d has no member %q, yet %s looks like an ID; keep one kind of record in a file", value.number, r.member, idtext.Quote(string(cell)))
		}
		return nil
	})
}

func lastName(path []byte) []byte { return path[bytes.LastIndexByte(path, '.')+1:] }

// unescape gives the text of a JSON string's inside. PHP, for one, escapes each slash of a link.
func unescape(cell []byte) []byte {
	if bytes.IndexByte(cell, '\\') < 0 {
		return cell
	}
	var text string
	if json.Unmarshal([]byte(`"`+string(cell)+`"`), &text) != nil {
		return cell
	}
	return []byte(text)
}

// pickMember treats the members of the first value that has any as a table's columns.
func (r *jsonReader) pickMember(value line) error {
	var columns []column
	index := map[string]int{}
	err := r.walk(value.text, func(path, cell []byte, _ int) error {
		i, ok := index[string(path)]
		if !ok {
			if i = len(columns); i == maxColumns {
				return errTooWide
			}
			index[string(path)] = i
			columns = append(columns, column{name: string(path)})
		}
		if c := &columns[i]; c.ids+c.others < sampleLines {
			c.observe(r.kindOf(unescape(cell)))
		}
		return nil
	})
	if len(columns) == 0 {
		return nil
	}
	var i int
	if err == nil {
		i, err = r.pickColumn(columns)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", value.number, err)
	}
	r.picked, r.member = true, []byte(columns[i].name)
	return nil
}

// A walker visits the scalars of valid JSON. Unlike a json.Decoder it allocates
// nothing, which makes an audit of JSON several times faster.
type walker struct {
	path   []byte
	starts []int // for each open object, the length of path at its brace
}

// maxPathBytes cuts off the paths of absurdly nested values.
const maxPathBytes = 256

// walk gives visit each scalar with the dotted names that lead to it. Arrays add nothing to a path.
func (w *walker) walk(text []byte, visit func(path, cell []byte, lineOffset int) error) error {
	w.path, w.starts = w.path[:0], w.starts[:0]
	lineOffset := 0
	for i := 0; i < len(text); i++ {
		start := i
		switch text[i] {
		case '\n':
			lineOffset++
			continue
		case '{':
			w.starts = append(w.starts, len(w.path))
			continue
		case '}':
			last := len(w.starts) - 1
			w.path, w.starts = w.path[:w.starts[last]], w.starts[:last]
			continue
		case '[', ']', ',', ':', ' ', '\t':
			continue
		case '"':
			i = stringEnd(text, i)
			if after := bytes.TrimSpace(text[i+1:]); len(after) > 0 && after[0] == ':' {
				w.enter(text[start+1 : i])
				continue
			}
		default:
			for i+1 < len(text) && bytes.IndexByte([]byte(",]} \t\n"), text[i+1]) < 0 {
				i++
			}
		}
		if err := visit(w.path, trimCell(text[start:i+1]), lineOffset); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) enter(name []byte) {
	if w.path = w.path[:w.starts[len(w.starts)-1]]; len(w.path) > 0 {
		w.path = append(w.path, '.')
	}
	w.path = append(w.path, name...)
	w.path = w.path[:min(len(w.path), maxPathBytes)]
}
