package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/magiconair/properties"
)

// An entry is one key of a properties file.
type entry struct {
	key string // in lower case
	value
}

var (
	// ownPrefix lets a file spell a key as firn.store, FIRN_STORE or --store.
	ownPrefix = regexp.MustCompile(`^(firn[._]|--)`)

	// keyHead is the part of a key that may be shown. After a mistyped separator, such as ＝, comes the value.
	keyHead = regexp.MustCompile(`^[\pL\pN_.\[\]-]*`)

	trailingComment = regexp.MustCompile(`\s#`)

	// strippedDrive is what is left of C:\data\firn.db once its backslashes are read as escapes.
	strippedDrive = regexp.MustCompile(`^["']?(?i:sqlite3?:)[A-Za-z]:[^\\/]`)
)

// readProperties offers the settings in the file that --config names.
func (l *loader) readProperties(file value) error {
	text, err := readText(file.text)
	if err != nil {
		return file.withOrigin(err)
	}
	entries, err := parseProperties(text, file.text)
	if err != nil {
		return file.withOrigin(err)
	}
	return l.offerEntries(entries, file.text)
}

func parseProperties(text []byte, path string) ([]entry, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		// Most likely a failed copy or mount, after which the default store would take over unnoticed.
		return nil, fmt.Errorf("%s is empty: put your settings in it, or leave out --config", path)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is not a text file: save it as UTF-8", path)
	}
	// Expansion would damage a password with "${" in it, and the library ends a
	// continued line at CRLF.
	reader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := reader.LoadBytes(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	if err != nil {
		// The rest of the library's message may quote a secret.
		var line int
		_, _ = fmt.Sscanf(err.Error(), "properties: Line %d", &line)
		return nil, fmt.Errorf("%s, line %d: want key=value, with a backslash written as \\\\", path, line)
	}
	var entries []entry
	for _, key := range parsed.Keys() {
		text, _ := parsed.Get(key)
		if key = strings.TrimSpace(key); key == "" {
			continue
		}
		shown := keyHead.FindString(key)
		if shown != key {
			shown += "..."
		}
		origin := fmt.Sprintf("%.80q in %s", shown, path)
		entries = append(entries, entry{strings.ToLower(key), value{strings.TrimSpace(text), origin, fromFile}})
	}
	return entries, nil
}

func (l *loader) offerEntries(entries []entry, path string) error {
	system, err := systemOf(entries, path)
	if err != nil {
		return err
	}
	foreign := foreignFile{path: path, values: make(map[string]value)}
	known := settingNames()
	for _, e := range entries {
		name := settingName(ownPrefix.ReplaceAllString(e.key, ""))
		switch {
		case name == "config":
			return e.withOrigin(errors.New("a file cannot name another file: move that file's settings here"))
		case slices.Contains(known, name):
			text, err := plainText(e.text)
			if err != nil {
				return e.withOrigin(err)
			}
			l.offer(name, value{text, e.origin, fromFile})
		case system == nil || ownPrefix.MatchString(e.key):
			return unknownSetting(e.origin, name, strings.Clone)
		case slices.Contains(system.keys, e.key):
			foreign.values[e.key] = e.value
		default: // other programs share such a file, so an unknown key is no error
			if head := keyHead.FindString(e.key); slices.Contains(system.keys, head) {
				return fmt.Errorf("%s is not a setting: write a plain = after %s", e.origin, head)
			}
			if near := nearestWithin(e.key, system.keys, 2); near != "" {
				return fmt.Errorf("%s is not a setting: did you mean %s?", e.origin, near)
			}
			if strings.HasPrefix(e.key, system.prefix) || nearestWithin(name, known, 1) != "" {
				l.warn("%s is not a setting and is ignored", e.origin)
			}
		}
	}
	if system == nil {
		return nil
	}
	return system.offer(l, foreign)
}

// plainText removes the quotes that people put around a value, and refuses two
// other habits that a properties file would silently take as part of it.
func plainText(text string) (string, error) {
	if strings.ContainsFunc(text, unicode.IsControl) || strippedDrive.MatchString(text) {
		return "", errors.New(`a backslash starts an escape here: write it as \\, or use / in paths`)
	}
	if n := len(text); n >= 2 && text[0] == text[n-1] && strings.ContainsAny(text[:1], `"'`) {
		return text[1 : n-1], nil
	}
	if trailingComment.MatchString(text) {
		return "", errors.New("a comment needs a line of its own: move it, or put the value in quotes if the # belongs to it")
	}
	return text, nil
}
