package respapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

// encode writes a command as clients do.
func encode(args ...string) string {
	out := fmt.Sprintf("*%d\r\n", len(args))
	for _, arg := range args {
		out += fmt.Sprintf("$%d\r\n%s\r\n", len(arg), arg)
	}
	return out
}

// readAll returns the commands that are not empty, and the error that ended them.
func readAll(in io.Reader) (all [][]string, err error) {
	for r := newReader(in); ; {
		args, err := r.read()
		if err != nil {
			return all, err
		}
		var words []string
		for _, arg := range args {
			words = append(words, string(arg))
		}
		if words != nil {
			all = append(all, words)
		}
	}
}

func TestReaderAccepts(t *testing.T) {
	longest := strings.Repeat("k", maxCommandBytes-len("ECHO"))
	for input, want := range map[string][][]string{
		encode("INCR", "order"):              {{"INCR", "order"}},
		encode("ECHO", "", "a\r\nb"):         {{"ECHO", "", "a\r\nb"}},
		encode("ECHO", longest):              {{"ECHO", longest}},
		encode("ECHO", "HTTP/1.1"):           {{"ECHO", "HTTP/1.1"}},
		"*0\r\n\r\n" + encode("PING"):        {{"PING"}},
		"INCR order\r\nPING\n":               {{"INCR", "order"}, {"PING"}},
		"\uFEFF  incr \t order  \r\n\r\n":    {{"incr", "order"}},
		`INCR "my \"key\"\x21" 'a\b'` + "\n": {{"INCR", `my "key"!`, `a\b`}},
		"INCR 订单\n":                          {{"INCR", "订单"}},
	} {
		got, err := readAll(strings.NewReader(input))
		if !errors.Is(err, io.EOF) || !reflect.DeepEqual(got, want) {
			t.Errorf("%.40q: got %.40q, %v; want %.40q", input, got, err, want)
		}
	}
}

func TestReaderRefuses(t *testing.T) {
	half := strings.Repeat("k", maxCommandBytes/2+1)
	for input, want := range map[string]error{
		"*65\r\n":                           errTooManyArgs,
		"*99999999999999999999999\r\n":      errTooManyArgs,
		strings.Repeat("a ", 65) + "\n":     errTooManyArgs,
		"*1\r\n$8193\r\n":                   errTooLong,
		encode(half, half):                  errTooLong,
		strings.Repeat("a", maxLineBytes+1): errLineTooLong,
		"*-1\r\n":                           errBadLength,
		"*\r\n":                             errBadLength,
		"*1\n":                              errBadLength,
		"*1\r\n$-1\r\n":                     errBadLength,
		"*1\r\n*1\r\n":                      errNotBulk,
		"*1\r\n$2\r\nPING\r\n":              errBulkEnd,
		"INCR \"order\n":                    errQuotes,
		"INCR 'order\n":                     errQuotes,
		"\x16\x03\x01\xff\n":                errNotText,
		"INCR 'a'b\n":                       errQuotes,
		"POST / HTTP/1.1\r\n\r\nINCR k\r\n": errHTTP,
		"INCR /order HTTP/1.0\r\n":          errHTTP,
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n":  errHTTP,
		"*2\r\n$4\r\nINCR\r\n$5\r\nord":     io.ErrUnexpectedEOF,
		"INCR ord":                          io.EOF,
	} {
		if got, err := readAll(strings.NewReader(input)); got != nil || !errors.Is(err, want) {
			t.Errorf("%.40q: got %.40q, %v; want %v", input, got, err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		strings.Repeat(encode("INCR", "order"), 2) + encode("ECHO", "") + "*1\r\n$2\r\nabc\r\n",
		encode("INCRBY", "order", "10") + "PING\r\n", "INCR \"a\\tb\" 'c'\n", "*1\r\n$-1\r\n", "GET / HTTP/1.1\r\n", "*0\r\n\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		commands, err := readAll(bytes.NewReader(input))
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.As(err, new(protocolError)) {
			t.Fatalf("unexpected error %v", err)
		}
		dripped, drippedErr := readAll(iotest.OneByteReader(bytes.NewReader(input)))
		if !reflect.DeepEqual(commands, dripped) || !errors.Is(drippedErr, err) {
			t.Fatalf("whole: %q, %v; a byte at a time: %q, %v", commands, err, dripped, drippedErr)
		}
		// Every command is within the limits, so it can be read again, as EXEC does.
		for _, args := range commands {
			if again, err := readAll(strings.NewReader(encode(args...))); !reflect.DeepEqual(again, [][]string{args}) {
				t.Fatalf("%q came back as %q, %v", args, again, err)
			}
		}
	})
}
