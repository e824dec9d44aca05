package idtext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// normalize drops invisible characters, and gives digits, spaces and quotes their
// ASCII form. NFKC will not do: it makes a digit of a footnote's ¹.
func normalize(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			if narrow := width.LookupRune(r).Folded(); narrow != 0 {
				r = narrow
			}
		}
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == '"' || r == '`' || r == '´' || r == '′':
			return '\''
		case r < utf8.RuneSelf:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Quotation_Mark, r):
			return '\''
		case unicode.IsDigit(r):
			return asciiDigit(r)
		case r == '−':
			return '-'
		case r == '٬' || r == '、':
			return ','
		case r == '。':
			return '.'
		}
		return r
	}, text)
}

// asciiDigit relies on Unicode keeping each script's digits in a row, from 0 to 9.
func asciiDigit(r rune) rune {
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + (r-first)%10
}

var closers = map[byte]byte{'(': ')', '[': ']', '{': '}', '<': '>', '*': '*', '_': '_'}

// wrapper matches the ways in which programs and chats dress a value, which is its only group that matches.
var wrapper = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`(?:new )?(?:\w+\.)?(?i:(?:number)?long|bigint(?:eger)?|u?int(?:64)?|decimal|id|snowflake)\((.+)\)`,
	`[bu]'(.+)`,                   // Python
	`(.+)::(?i:bigint|int8)`,      // PostgreSQL
	`(?:\(integer\)|\d+\)) (.+)`,  // redis-cli
	`(?:@[!&]?|a?:\w+:)(\d{15,})`, // a Discord mention or emoji, inside its < >
	`(?:[-*•] |#|=)([^ ].*)`,      // a bullet, a number sign or a spreadsheet's formula
}, "|") + `)$`)

// maxWrappers keeps deep nesting from costing a search for each level.
const maxWrappers = 8

// unwrap removes quotes, brackets, a list's punctuation and wrappers from normalized text.
func unwrap(text string) string {
	for range maxWrappers {
		text = strings.TrimRight(strings.TrimLeft(text, " '"), " ',;")
		last := len(text) - 1
		switch {
		case last < 1 || isAlphanumeric(text):
			return text
		case closers[text[0]] != 0 && closers[text[0]] == text[last]:
			text = text[1:last]
		case text[last] == '.' && text[last-1] != '.':
			text = text[:last]
		case isLink(text):
			return text
		default:
			groups := wrapper.FindStringSubmatch(text)
			if groups == nil {
				return text
			}
			text = strings.Join(groups[1:], "")
		}
	}
	return text
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isDigit(r) })
}

func isAlphanumeric(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isDigit(r) && !isLetter(r) })
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if isDigit(r) {
			return r
		}
		return -1
	}, text)
}
