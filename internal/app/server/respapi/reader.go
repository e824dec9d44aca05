package respapi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxArgs         = 64      // in one command, its name included
	maxCommandBytes = 8 << 10 // of all its arguments
	maxLineBytes    = 4 << 10 // of an inline command; also the size of the read buffer
)

// A protocolError is input after which the start of the next command is unknown.
type protocolError string

func (e protocolError) Error() string { return "Protocol error: " + string(e) }

var (
	errTooManyArgs = protocolError(fmt.Sprintf("a command has at most %d arguments", maxArgs))
	errTooLong     = protocolError(fmt.Sprintf("a command has at most %d bytes", maxCommandBytes))
	errLineTooLong = protocolError(fmt.Sprintf("a line has at most %d bytes", maxLineBytes))
)

const (
	errBadLength = protocolError("a length must be digits and end in CRLF")
	errNotBulk   = protocolError("each argument must be a bulk string, starting with '$'")
	errBulkEnd   = protocolError("a bulk string must end in CRLF at its stated length")
	errQuotes    = protocolError("unbalanced quotes or a bad escape in an inline command")
	errNotText   = protocolError("an inline command must be UTF-8; if the client uses TLS, so must the server")
	errHTTP      = protocolError("this port speaks the Redis protocol: send HTTP to the --http address")
)

// A reader reads commands, as arrays of bulk strings or as inline text.
type reader struct {
	in   *bufio.Reader
	args [][]byte
	data []byte // what args point into
}

func newReader(in io.Reader) *reader {
	return &reader{in: bufio.NewReaderSize(in, maxLineBytes)}
}

// read returns a command's arguments, which last until the next read. An empty
// command, such as a blank line, has none. It allocates only to grow its buffers.
func (r *reader) read() ([][]byte, error) {
	if r.readBuffered() {
		return r.args, nil
	}
	r.args, r.data = r.args[:0], r.data[:0]
	line, err := r.line()
	if err != nil {
		return nil, err
	}
	if line[0] == '*' {
		err = r.readArray(line[1:])
	} else {
		err = r.splitInline(line)
	}
	if err != nil {
		return nil, err
	}
	return r.args, nil
}

// readBuffered takes a well-formed array that has arrived whole, without
// copying. Anything else, every error included, it leaves unread.
// With withSlack, it saves about a tenth of a pipelined command's time.
func (r *reader) readBuffered() bool {
	buffered, _ := r.in.Peek(r.in.Buffered())
	var size int
	r.args, size = cutArray(r.args[:0], buffered)
	_, _ = r.in.Discard(size)
	return size > 0
}

// arrived yields the commands that readBuffered will take next, and leaves them unread.
func (r *reader) arrived() iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		buffered, _ := r.in.Peek(r.in.Buffered())
		args, size := cutArray(nil, buffered)
		for ; size > 0 && len(args) > 0 && yield(args); args, size = cutArray(args[:0], buffered) {
			buffered = buffered[size:]
		}
	}
}

// cutArray appends the arguments of the array at the start of b, and returns its size, or 0 if it is not whole.
func cutArray(args [][]byte, b []byte) (_ [][]byte, size int) {
	count, rest := shortHeader(b, '*')
	if count < 0 || count > maxArgs {
		return args, 0
	}
	for range count {
		size, rest = shortHeader(rest, '$')
		if size < 0 || len(rest) < size+2 || string(rest[size:size+2]) != "\r\n" {
			return args, 0
		}
		args, rest = append(args, rest[:size]), rest[size+2:]
	}
	return args, len(b) - len(rest)
}

// shortHeader reads kind, one to three digits and CRLF, or returns -1.
func shortHeader(b []byte, kind byte) (n int, rest []byte) {
	end := 1
	for ; end < min(len(b), 4) && b[end]-'0' <= 9; end++ {
		n = n*10 + int(b[end]-'0')
	}
	if end == 1 || len(b) < end+2 || b[0] != kind || b[end] != '\r' || b[end+1] != '\n' {
		return -1, nil
	}
	return n, b[end+2:]
}

// line returns the input up to and including the next newline.
func (r *reader) line() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return nil, errLineTooLong
	}
	return line, err
}

func (r *reader) readArray(header []byte) error {
	count, err := parseLength(header, maxArgs, errTooManyArgs)
	if err != nil {
		return err
	}
	for range count {
		line, err := r.line()
		if err != nil {
			return err
		}
		if line[0] != '$' {
			return errNotBulk
		}
		start := len(r.data)
		size, err := parseLength(line[1:], maxCommandBytes-start, errTooLong)
		if err != nil {
			return err
		}
		// If this moves data, earlier arguments stay valid where they were.
		r.data = slices.Grow(r.data, size+2)[:start+size]
		withEnd := r.data[start : start+size+2]
		if _, err := io.ReadFull(r.in, withEnd); err != nil {
			return err
		}
		if string(withEnd[size:]) != "\r\n" {
			return errBulkEnd
		}
		r.args = append(r.args, withEnd[:size])
	}
	return nil
}

func parseLength(line []byte, limit int, tooLarge protocolError) (int, error) {
	digits, ended := bytes.CutSuffix(line, []byte("\r\n"))
	if !ended || len(digits) == 0 {
		return 0, errBadLength
	}
	n := 0
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, errBadLength
		}
		if n = n*10 + int(digit-'0'); n > limit {
			return 0, tooLarge
		}
	}
	return n, nil
}

// splitInline reads words, each bare, 'literal' or "with escapes".
func (r *reader) splitInline(line []byte) error {
	const space = " \t\r\n"
	line = bytes.TrimPrefix(line, []byte("\uFEFF")) // a file of commands may start with a byte-order mark
	line = bytes.Trim(line, space)
	// A web page can make a browser post any text to this port, after a request line.
	if bytes.HasPrefix(line[bytes.LastIndexByte(line, ' ')+1:], []byte("HTTP/")) {
		return errHTTP
	}
	if !utf8.Valid(line) {
		return errNotText
	}
	for ; len(line) > 0; line = bytes.TrimLeft(line, space) {
		if len(r.args) == maxArgs {
			return errTooManyArgs
		}
		var word []byte
		switch line[0] {
		case '"':
			quoted, err := strconv.QuotedPrefix(string(line))
			if err != nil {
				return errQuotes
			}
			text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
			word, line = []byte(text), line[len(quoted):]
		case '\'':
			var closed bool
			if word, line, closed = bytes.Cut(line[1:], []byte("'")); !closed {
				return errQuotes
			}
		default:
			end := bytes.IndexAny(line, space)
			if end < 0 {
				end = len(line)
			}
			word, line = line[:end], line[end:]
		}
		if len(line) > 0 && strings.IndexByte(space, line[0]) < 0 {
			return errQuotes
		}
		r.args = append(r.args, word)
	}
	return nil
}
