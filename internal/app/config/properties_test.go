package config

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/spf13/pflag"
)

func utf16Text(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

// savedForms returns a file in the forms that people save it in.
func savedForms(clean string) map[string]string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	var colons, upper, padded strings.Builder
	for line := range strings.Lines(clean) {
		key, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		colons.WriteString(key + ": " + text + "\n")
		upper.WriteString(strings.ToUpper(key) + "=" + text + "\n")
		padded.WriteString("  " + key + " \t= " + text + "  \t\n\n")
	}
	return map[string]string{
		"CRLF":            crlf,
		"byte-order mark": "\ufeff" + crlf,
		"UTF-16":          utf16Text(crlf),
		"Chinese comment": "# 雪花算法配置\n! 机器\n" + clean,
		"GBK comment":     "# \xd1\xa9\xbb\xa8\x95\\\n" + clean,
		"colons":          colons.String(),
		"upper case":      upper.String(),
		"stray spaces":    padded.String(),
		"no last newline": strings.TrimSuffix(clean, "\n"),
		"continued line":  strings.Replace(crlf, "://", "://\\\r\n    ", 1),
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const store = "postgres://firn:a${b}c@db/firn"
	forms := savedForms("store=" + store + "\nmax-connections=7\n")
	forms["as variables"] = "FIRN_STORE=\"" + store + "\"\nFIRN_MAX_CONNECTIONS='7'\n"
	forms["with a prefix"] = "firn.store=" + store + "\n--max-connections 7\n"
	for name, file := range forms {
		c, err := given{file: file}.load(t)
		if err != nil || c.Store != store || c.MaxConnections != 7 {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
}

func TestFilesThatWouldBeMisread(t *testing.T) {
	given{file: "store=sqlite:ids.db # production"}.refused(t, `"store" in`, "comment")
	given{file: `store=sqlite:C:\firn\ids.db`}.refused(t, `"store" in`, "backslash")
	given{file: `store=sqlite:D:\data\ids.db`}.refused(t, `"store" in`, "backslash")
	given{file: "width=2\n=hunter2\n"}.refused(t, "line 2")
	given{file: "[production]\nwidth=2"}.refused(t, `"[production]"`, "not a setting")
	given{file: "\r\n"}.refused(t, "--config", "is empty")
	given{file: "config=other.properties"}.refused(t, "another file")
	given{file: "w\x00i\x00d\x00"}.refused(t, "UTF-8")
}

func FuzzProperties(f *testing.F) {
	f.Add("store=sqlite:a.db\nwidth: 2\nlayout=js\nworkers=1-2\nhttp=:1\nadvertise=a:1\nmax-window=1m")
	f.Add(oldFileText("ZOOKEEPER"))
	f.Add(leafFileText + "leaf.snowflake.address=zk1:2181,zk2\nlayout=twitter")
	f.Add(oldFileText("PROPERTY") + "a\\u00e9=\\\n b")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := parseProperties([]byte(text), "file")
		if err != nil {
			return
		}
		flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
		AddFlags(flags, serveGroups)
		l := &loader{flags: flags, values: make(map[string]value)}
		if l.offerEntries(entries, "file") != nil {
			return
		}
		for _, name := range words("token-file", "admin-token-file", "tls-cert", "tls-key") {
			delete(l.values, name) // open no file that the fuzzer names
		}
		c, err := l.build()
		if err != nil {
			return
		}
		if c.Width < 1 || c.Namespace == "" || c.Worker != nil && c.Workers != nil || c.Workers != nil && c.Workers.Lo > c.Workers.Hi {
			t.Errorf("accepted %+v", c)
		}
		if c.FromLeafFile && (c.Issues(Snowflake) && c.OldMachinesPath == "" || c.Issues(Segment) && c.SegmentTable == "") {
			t.Errorf("would issue without regard to Leaf: %+v", c)
		}
	})
}
