package storeurl

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/firn/firn"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ url, user, password, shown string }{
		{"postgres://u:p@ss#w:rd@db1:5433,db2/ids?sslmode=require", "u", "p@ss#w:rd", "postgres://db1:5433,db2/ids"},
		{"postgresql://u%40x:100%25%2F%3F@[::1]:5432/ids", "u@x", "100%/?", "postgresql://[::1]:5432/ids"},
		{" MySQL://u:p@tcp(db:3306)/ids?parseTime=true\r\n", "u", "p", "mysql://db:3306/ids"},
		{"jdbc:mysql://db/ids?user=u&password=a+b%26", "u", "a+b&", "mysql://db/ids"},
		{"zk://a:2181, b:2181/x/y/", "", "", "zk://a:2181,b:2181/x/y"},
		{"rediss://:p@cache", "", "p", "rediss://cache"},
		{"sqlite:///var/a b#%41?.db", "", "", "sqlite:/var/a b#%41?.db"},
	} {
		loc, err := parse(c.url)
		if err != nil || loc.user != c.user || loc.password != c.password || Redact(c.url) != c.shown {
			t.Errorf("parse(%q) = %#v, %v", c.url, loc, err)
		}
	}
}

func TestBadURLsNameTheCauseAndHideThePassword(t *testing.T) {
	for rawURL, cause := range map[string]string{
		"":                                            "must start with",
		"u:s3cret@tcp(127.0.0.1:1)/ids":               "must start with",
		"host=127.0.0.1 password=s3cret":              "must start with",
		"mongodb://u:s3cret@127.0.0.1:1":              "must start with",
		"mysql://u:s3cret%@127.0.0.1:1/ids":           "%25",
		"mysql://u:s3cret/x@127.0.0.1:1/ids":          "%2F",
		"mysql://u:1?s3cret@127.0.0.1:1/ids":          "%3F",
		"mysql://127.0.0.1:1/d?password=@s3cret":      "%40",
		"mysql://127.0.0.1:1/d&password=s3cret":       "start the parameters with ?",
		"postgres://u:s3cret/ids":                     "HOST[:PORT]",
		"postgres://u:s3cret@127.0.0.1:99999/d":       "port must be",
		"postgres://u:s3cret@127.0.0.1:1/d?sslmode=x": "sslmode",
		"mysql://u:s3cret@127.0.0.1:1":                "no database",
		"mysql://u:s3cret@127.0.0.1:1,127.0.0.1:2/d":  "one host",
		"mysql://u:s3cret@127.0.0.1:1/d?tsl=true":     `unknown parameter "tsl"`,
		"mysql://u:s3cret@127.0.0.1:1/d?ssl-mode=x":   "must be true",
		"etcd://u:s3cret@127.0.0.1:1?tls-ca=absent":   "tls-ca",
		"zk://u:s3cret@/firn":                         "no host",
		"zk://u:s3cret@127.0.0.1:1?tls=preferred":     "cannot negotiate",
		"redis://:s3cret@127.0.0.1:1/cache":           "database number",
		"redis://:s3cret@127.0.0.1:1,127.0.0.1:2":     "sentinel",
		"redis://127.0.0.1:1?allow-lost-writes=maybe": "true or false",
		"sqlite:":                     "needs the path",
		"sqlite::memory:":             "in-memory",
		"sqlite:file:x?mode=memory":   "in-memory",
		"sqlite:x.db?_busy_timeout=5": "plain path",
		"sqlite:.":                    "is a folder",
	} {
		_, err := Open(t.Context(), rawURL, nil)
		if !errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("Open(%q) = %v, want ErrInvalid with %q", rawURL, err, cause)
		}
	}
}

func TestMySQLTLSParameters(t *testing.T) {
	for query, want := range map[string]tlsMode{
		"charset=utf8&parseTime=True":     tlsPreferred,
		"ssl-mode=DISABLED":               tlsOff,
		"useSSL=false&serverTimezone=UTC": tlsOff,
		"ssl-mode=REQUIRED":               tlsUnverified,
		"useSSL=true":                     tlsUnverified,
		"sslMode=VERIFY_CA":               tlsVerifyChain,
		"ssl_mode=VERIFY_IDENTITY":        tlsVerified,
		"tls=true":                        tlsVerified,
	} {
		loc, _ := parse("mysql://db/ids?" + query)
		config, err := mysqlConfig(loc)
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		got := tlsUnverified
		switch {
		case config.TLS == nil:
			got = tlsOff
		case config.AllowFallbackToPlaintext:
			got = tlsPreferred
		case !config.TLS.InsecureSkipVerify:
			got = tlsVerified
		case config.TLS.VerifyConnection != nil:
			got = tlsVerifyChain
		}
		if got != want {
			t.Errorf("%s gives mode %d, want %d", query, got, want)
		}
	}
}

// Whatever the password, it works once escaped; as typed, it is never shown.
func FuzzPassword(f *testing.F) {
	for _, seed := range []string{"", "@", "#", "%", "a/b?c=d&e", "1/x@y", "%41", "é :"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, password string) {
		escaped := "postgres://" + url.UserPassword("u", password).String() + "@db/ids"
		if loc, err := parse(escaped); err != nil || loc.password != password {
			t.Errorf("parse(%q) = %#v, %v", escaped, loc, err)
		}
		typed := "postgres://u:" + password + "@db/ids"
		if shown := Redact(typed); shown != "postgres://db/ids" && shown != "postgres://..." {
			t.Errorf("Redact(%q) = %q", typed, shown)
		}
		Redact(password) // as a whole URL it must not panic
	})
}
