package storeurl

import (
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// A location is a parsed store URL. Package net/url cannot do the parsing: it
// rejects lists of hosts, ends a password at '#', and quotes the URL in its errors.
type location struct {
	scheme, kind   string
	user, password string
	hosts          []string // as written, with or without a port
	path           string   // without its leading slash; for SQLite, the file
	params         params

	escapedPassword bool
}

var kindOfScheme = map[string]string{
	"sqlite": "sqlite", "sqlite3": "sqlite",
	"mysql": "mysql", "mariadb": "mysql", "mysql2": "mysql", "trilogy": "mysql",
	"postgres": "postgres", "postgresql": "postgres", "postgis": "postgres", "pgsql": "postgres", "pgx": "postgres", "pgx5": "postgres",
	"zk": "zk", "zookeeper": "zk",
	"etcd":  "etcd",
	"redis": "redis", "rediss": "redis", "valkey": "redis", "valkeys": "redis",
}

var (
	schemePattern = regexp.MustCompile(`^(?i)(?:jdbc:|r2dbc:)?([a-z][a-z0-9+_]{0,31}):(//)?`)
	// driverSuffix is SQLAlchemy's. Other suffixes, such as +ssl and +srv, change what a URL means.
	driverSuffix = regexp.MustCompile(`\+(psycopg\w*|pg8000|asyncpg|\w*mysql\w*|mariadbconnector|asyncmy)$`)
	hostPattern  = regexp.MustCompile(`^(?:\[[0-9A-Za-z:.%]+\]|[\pL\pN_.-]+)(?::([0-9]+))?$`)
)

// Redact names the store of a URL for logs and errors, without credentials or
// parameters. Of a malformed URL, whose password could be anywhere, it shows
// at most the scheme.
func Redact(rawURL string) string {
	if loc, err := parse(rawURL); err == nil {
		return loc.String()
	}
	if m := schemePattern.FindStringSubmatch(strings.TrimSpace(rawURL)); m != nil && m[2] != "" {
		return m[0] + "..."
	}
	return "URL"
}

// Name is [Redact], but gives a SQLite file by its absolute path.
func Name(rawURL string) string {
	if loc, err := parse(rawURL); err == nil && loc.kind == "sqlite" {
		if path, err := absolutePath(loc.path); err == nil {
			return "sqlite:" + path
		}
	}
	return Redact(rawURL)
}

// SameStore reports whether two URLs plainly name one store. Other spellings
// of one store show only when it is written to.
func SameStore(a, b string) bool {
	first, firstErr := parse(a)
	second, secondErr := parse(b)
	if firstErr != nil || secondErr != nil {
		return false
	}
	return a == b || first.kind == "sqlite" && second.kind == "sqlite" && Name(a) == Name(b)
}

func (l *location) String() string {
	if l.kind == "sqlite" {
		return "sqlite:" + l.path
	}
	return strings.TrimSuffix(l.scheme+"://"+strings.Join(l.hosts, ",")+"/"+l.path, "/")
}

// parse never quotes the URL in an error.
func parse(rawURL string) (*location, error) {
	rawURL = strings.TrimSpace(rawURL)
	m := schemePattern.FindStringSubmatch(rawURL)
	loc := new(location)
	if m != nil {
		loc.scheme = driverSuffix.ReplaceAllString(strings.ToLower(m[1]), "")
		loc.kind = kindOfScheme[loc.scheme]
	}
	if loc.kind == "" || loc.kind != "sqlite" && m[2] == "" {
		return nil, invalid("the URL must start with sqlite:, mysql://, postgres://, zk://, etcd:// or redis://")
	}
	rest := rawURL[len(m[0]):]
	if loc.kind == "sqlite" {
		loc.path = rest
		return loc, checkSQLitePath(rest)
	}

	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		if err := loc.setCredentials(rest[:at]); err != nil {
			return nil, err
		}
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	hosts, path, _ := strings.Cut(rest, "/")
	if err := loc.setHosts(hosts); err != nil {
		return nil, err
	}
	var err error
	if loc.path, err = url.PathUnescape(strings.TrimRight(path, "/")); err != nil {
		return nil, invalid("write a %% in the path as %%25")
	}
	if strings.ContainsAny(path, "&;=#") {
		return nil, invalid("the path has one of & ; = #: start the parameters with ?, or write these as %%26 %%3B %%3D %%23")
	}
	if loc.params, err = parseParams(query); err != nil {
		return nil, err
	}
	if user := loc.params.take("user", "username"); user != "" {
		loc.user = user
	}
	if password := loc.params.take("password"); password != "" {
		loc.password, loc.escapedPassword = password, strings.Contains(query, "%")
	}
	return loc, nil
}

func (l *location) setCredentials(written string) error {
	if strings.ContainsAny(written, "/?") {
		return invalid("cannot tell where the password ends: in it write / as %%2F and ? as %%3F, and after the host write @ as %%40")
	}
	user, password, _ := strings.Cut(written, ":")
	var userErr, passwordErr error
	l.user, userErr = url.PathUnescape(user)
	l.password, passwordErr = url.PathUnescape(password)
	if userErr != nil || passwordErr != nil {
		return invalid("write a %% in the user name or password as %%25")
	}
	l.escapedPassword = l.password != password
	return nil
}

func (l *location) setHosts(written string) error {
	// The Go MySQL driver's own notation, tcp(host:port), is often pasted.
	if inner, ok := strings.CutPrefix(written, "tcp("); ok {
		written = strings.TrimSuffix(inner, ")")
	}
	if written == "" {
		return nil
	}
	for host := range strings.SplitSeq(written, ",") {
		host = strings.TrimSpace(host)
		if strings.HasPrefix(strings.ToUpper(host), "%2F") {
			return invalid("name a Unix socket in a parameter, as in postgres:///DATABASE?host=FOLDER or mysql:///DATABASE?socket=PATH")
		}
		m := hostPattern.FindStringSubmatch(host)
		if m == nil {
			return invalid("expected [USER:PASSWORD@]HOST[:PORT] after the scheme, with commas between hosts and [] around an IPv6 address")
		}
		if port, err := strconv.ParseUint(m[1], 10, 16); m[1] != "" && (err != nil || port == 0) {
			return invalid("a port must be 1 to 65535")
		}
		l.hosts = append(l.hosts, host)
	}
	return nil
}

// addrs returns every host as host:port, and an error if there is none.
func (l *location) addrs(defaultPort string) ([]string, error) {
	if len(l.hosts) == 0 {
		return nil, invalid("the URL names no host")
	}
	var addrs []string
	for _, host := range l.hosts {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + defaultPort
		}
		addrs = append(addrs, host)
	}
	return addrs, nil
}
