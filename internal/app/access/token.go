// Package access says who may do what on a server: it reads files of tokens, and holds each caller to its token's limits.
package access

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxTokens      = 1000
	maxSecretBytes = 4096
	maxRate        = 1_000_000_000

	// Unnamed is the name of each token that was given none.
	Unnamed = "unnamed"
)

// A Token is a secret and what it allows. The zero limits allow everything. Never print one.
type Token struct {
	Name, Secret string

	// If either is set, the token takes only snowflake IDs, or only the keys with these prefixes, or both.
	Snowflake bool
	Prefixes  []string

	Rate, Burst int64 // IDs a second, and at once
	ReadOnly    bool  // for an admin token
}

// A Purpose is what a file's tokens are for.
type Purpose bool

// The purposes.
const (
	Issuing Purpose = false
	Admin   Purpose = true
)

var settingsFor = map[Purpose][]string{
	Issuing: {"name", "token", "snowflake", "keys", "rate", "burst"},
	Admin:   {"name", "token", "read-only"},
}

// CheckSecret refuses what cannot travel as a token.
func CheckSecret(secret string) error {
	if len(secret) > maxSecretBytes || strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("a token must be one line of at most %d printable ASCII characters, to fit in a header", maxSecretBytes)
	}
	return nil
}

var (
	namesToken  = regexp.MustCompile(`(?i)(^|[\s#])name\s*=`)
	givesSecret = regexp.MustCompile(`(?i)(^|[\s#])token\s*=`)
	comment     = regexp.MustCompile(`^#+(\s|$)`)

	// heading matches a title or a header line, which anyone could guess if it counted as a token.
	heading = regexp.MustCompile(`(?i)\s|:$|^\[.*\]$|^[^a-z0-9]+$|^[^a-z0-9]*((firn|admin|api|access|bearer|tokens?|secrets?|passwords?|names?|keys?|txt)[^a-z0-9]*)+$`)

	tokenName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	nextWord  = regexp.MustCompile(`(?i)^(#|(name|token|snowflake|keys|rate|burst|read-only)(=|$))`)
	setting   = regexp.MustCompile(`^([\w-]+)(?:\s*(=\s*)("(?:[^"\\]|\\.)*"|\S*))?(?:\s+|$)`)
)

// Parse reads a file of tokens. No error quotes it, since any part of a mistyped line may be a secret.
func Parse(text string, purpose Purpose) ([]Token, error) {
	// A file of one line has always been one token, whatever its characters.
	if only := strings.TrimSpace(text); only != "" && !strings.ContainsAny(only, "\r\n") && !comment.MatchString(only) &&
		(!namesToken.MatchString(only) || !givesSecret.MatchString(only)) {
		return []Token{{Name: Unnamed, Secret: only}}, CheckSecret(only)
	}
	var tokens []Token
	lineOf, named := map[string]int{}, map[string]Token{}
	for i, line := range regexp.MustCompile(`\r\n?|\n`).Split(text, -1) {
		line = strings.TrimSpace(line)
		if line == "" || comment.MatchString(line) || line[0] == '#' && givesSecret.MatchString(line) {
			continue
		}
		token, err := parseLine(line, purpose)
		namesake, seen := named[token.Name]
		switch {
		case err != nil:
		case lineOf[token.Secret] != 0:
			err = fmt.Errorf("line %d has the same token: give each token one line", lineOf[token.Secret])
		case seen && (namesake.Rate != token.Rate || namesake.Burst != token.Burst):
			err = fmt.Errorf("line %d has the same name, and tokens of one name share their rate: give both the same rate and burst", lineOf[namesake.Secret])
		case len(tokens) == maxTokens:
			err = fmt.Errorf("a file may hold %d tokens", maxTokens)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		tokens, lineOf[token.Secret], named[token.Name] = append(tokens, token), i+1, token
	}
	if len(tokens) == 0 {
		return nil, errors.New("it is empty: write a token in it")
	}
	for name, token := range named {
		if lineOf[name] != 0 {
			return nil, fmt.Errorf("line %d: the name is also a token, and names are shown in logs and metrics: change one of them", lineOf[token.Secret])
		}
	}
	return tokens, nil
}

func parseLine(line string, purpose Purpose) (Token, error) {
	switch {
	case namesToken.MatchString(line) || givesSecret.MatchString(line):
		return parseSettings(line, purpose)
	case line[0] == '#' || heading.MatchString(line):
		return Token{}, errors.New(`this could be a token, or a title or comment: start a comment with "# ", and write such a token as name=NAME token="SECRET"`)
	}
	return Token{Name: Unnamed, Secret: line}, CheckSecret(line)
}

func parseSettings(line string, purpose Purpose) (t Token, err error) {
	var given []string
	for line != "" && !comment.MatchString(line) {
		match := setting.FindStringSubmatch(line)
		if match == nil || !slices.Contains(settingsFor[purpose], strings.ToLower(match[1])) {
			return t, fmt.Errorf("setting %d is none of %s; put a value with spaces in double quotes", len(given)+1, strings.Join(settingsFor[purpose], ", "))
		}
		name, hasValue, value := strings.ToLower(match[1]), match[2] != "", match[3]
		line = line[len(match[0]):]
		if len(match[2]) > 1 && nextWord.MatchString(value) { // as a template leaves it when a variable is not set
			value = ""
		}
		for name == "keys" && line != "" && (strings.HasSuffix(value, ",") || line[0] == ',') { // spaces beside a comma
			more := strings.Fields(line)[0]
			value, line = value+more, strings.TrimSpace(line[len(more):])
		}
		if strings.HasPrefix(value, `"`) {
			if value, err = strconv.Unquote(value); err != nil {
				return t, fmt.Errorf(`the quotes of %s do not end, or hold a backslash that is not written as \\`, name)
			}
		}
		if slices.Contains(given, name) {
			return t, fmt.Errorf("%s is given twice", name)
		}
		given = append(given, name)
		if err := t.set(name, hasValue, strings.TrimSpace(value)); err != nil {
			return t, err
		}
	}
	switch {
	case t.Name == "" || t.Secret == "":
		return t, errors.New("a line with settings needs both name=NAME and token=SECRET")
	case t.Burst != 0 && t.Rate == 0:
		return t, errors.New("a burst needs a rate")
	case t.Burst == 0:
		t.Burst = t.Rate
	}
	return t, nil
}

func (t *Token) set(name string, hasValue bool, value string) (err error) {
	if isSwitch := name == "snowflake" || name == "read-only"; isSwitch && hasValue {
		return fmt.Errorf("%s takes no value: write just the word, or leave it out", name)
	} else if !isSwitch && value == "" {
		return fmt.Errorf("%s needs a value, as in %[1]s=VALUE", name)
	}
	switch name {
	case "name":
		if t.Name = value; !tokenName.MatchString(value) {
			return errors.New("a name is 1 to 64 letters, digits, dots, hyphens and underscores")
		}
	case "token":
		t.Secret = value
		return CheckSecret(value)
	case "snowflake":
		t.Snowflake = true
	case "read-only":
		t.ReadOnly = true
	case "keys":
		t.Prefixes, err = parsePrefixes(value)
	case "rate":
		t.Rate, err = parseAmount(name, strings.TrimSuffix(strings.ToLower(value), "/s"))
	case "burst":
		t.Burst, err = parseAmount(name, value)
	}
	return err
}

func parsePrefixes(list string) (prefixes []string, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		prefix := strings.TrimSuffix(entry, "*")
		if entry == "" || strings.ContainsAny(prefix, "*=") {
			return nil, errors.New("keys is a list of prefixes with commas between, or * for all keys; a prefix has no = or * inside")
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes, nil
}

func parseAmount(name, text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > maxRate {
		return 0, fmt.Errorf("%s must be a whole number of IDs from 1 to %d", name, maxRate)
	}
	return n, nil
}
