package config

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"
)

var jdbcURL = regexp.MustCompile(`^(?i:jdbc:(?:mysql|mariadb))://([^/?]*)/([^/?]+)(?:\?(.*))?$`)

// storeURLFromJDBC turns a JDBC URL for MySQL into a store URL. Of its
// parameters only the account and TLS mean anything outside Java.
func storeURLFromJDBC(jdbc, username, password string) (string, error) {
	match := jdbcURL.FindStringSubmatch(jdbc)
	if match == nil {
		return "", errors.New("want a JDBC URL for MySQL with a database name, such as jdbc:mysql://localhost:3306/snowflake")
	}
	host := cmp.Or(match[1], "localhost")
	if _, err := parseAdvertised(host); err != nil {
		return "", errors.New("want one host or host:port in the JDBC URL: name the server that takes writes")
	}
	kept := make(url.Values)
	for pair := range strings.SplitSeq(strings.ReplaceAll(match[3], "&amp;", "&"), "&") {
		name, text, _ := strings.Cut(pair, "=")
		if unescaped, err := url.PathUnescape(text); err == nil {
			text = unescaped
		}
		switch strings.ToLower(name) {
		case "user":
			username = cmp.Or(username, text)
		case "password":
			password = cmp.Or(password, text)
		case "usessl", "requiressl", "verifyservercertificate", "sslmode":
			kept.Set(name, text)
		}
	}
	store := url.URL{Scheme: "mysql", Host: host, Path: "/" + match[2], RawQuery: kept.Encode()}
	if username != "" {
		store.User = url.UserPassword(username, password)
	}
	return store.String(), nil
}
