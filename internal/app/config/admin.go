package config

import (
	"errors"
	"net/url"
	"strings"
)

// adminAccess has the settings that count only once --server names a server.
var adminAccess = []string{"admin-token", "admin-token-file", "tls-ca"}

// readAdminAccess reads the AdminFlags. A shared environment or file may hold their names
// for other commands: gRPC addresses, or a token's file that only the server can read.
// So without a URL they are dropped unread.
func (l *loader) readAdminAccess(c *Config) (err error) {
	if !hasMark(l.flags, "server", adminMark) {
		return nil
	}
	server := l.values["server"]
	if server.rank != fromFlag && !strings.Contains(server.text, "://") {
		if server.text != "" && c.Store == "" && c.SegmentStore == "" {
			c.Warnings = append(c.Warnings, server.origin+" is not an http:// or https:// URL, so this command works on the default store")
		}
		return l.dropAdminAccess()
	}
	if c.AdminURL, err = parseAdminURL(server.text); err != nil {
		return server.withOrigin(err)
	}
	c.origins["server"] = server.origin
	for _, name := range adminAccess {
		if v := l.values[name]; v.given() && v.text == "" {
			return v.withOrigin(errEmpty)
		}
	}
	switch ca := l.values["tls-ca"]; {
	case !ca.given():
	case c.AdminURL.Scheme != "https":
		return ca.withOrigin(errors.New("an authority is for TLS, but the server's URL starts with http://; write https://"))
	default:
		if c.RootCAs, err = readAuthorities(ca.text); err != nil {
			return ca.withOrigin(err)
		}
	}
	return nil
}

func (l *loader) dropAdminAccess() error {
	for _, name := range adminAccess {
		if v := l.values[name]; v.rank == fromFlag {
			return v.withOrigin(errors.New("this is for reaching a server: add --server URL, or leave it out to work on the store"))
		}
		delete(l.values, name)
	}
	return nil
}

// parseAdminURL never quotes the text, which may hold a password.
func parseAdminURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(text, ", "):
		return nil, errors.New("want the URL of one server's HTTP listener, such as http://127.0.0.1:6707")
	case strings.ContainsAny(text, "@?#"):
		return nil, errors.New("the URL must have no user, password or query; give the token with --admin-token or --admin-token-file")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}
