package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/internal/app/access"
)

// Tokens are all that a server accepts.
type Tokens struct{ Issuing, Admin []access.Token }

// Tokens returns those of the files, or else the one that was given as text.
func (c *Config) Tokens() Tokens {
	orOnly := func(listed []access.Token, secret string) []access.Token {
		if listed != nil || secret == "" {
			return listed
		}
		return []access.Token{{Name: access.Unnamed, Secret: secret}}
	}
	return Tokens{orOnly(c.listed.Issuing, c.Token), orOnly(c.listed.Admin, c.AdminToken)}
}

// RereadTokens reads --token-file and --admin-token-file again. Only one goroutine at a time may reread.
func (c *Config) RereadTokens() (Tokens, error) {
	again := Config{origins: c.origins}
	err := c.loader.readTokens(&again)
	return again.Tokens(), err
}

func (l *loader) readTokens(c *Config) (err error) {
	if c.Token, c.listed.Issuing, err = l.readToken("token", access.Issuing); err != nil {
		return err
	}
	if c.AdminToken, c.listed.Admin, err = l.readToken("admin-token", access.Admin); err != nil {
		return err
	}
	tokens := c.Tokens()
	for _, admin := range tokens.Admin {
		if slices.ContainsFunc(tokens.Issuing, func(t access.Token) bool { return t.Secret == admin.Secret }) {
			return c.Blame(errors.New("a token and an admin token are the same, so whoever takes IDs could also use the admin routes: choose another admin token"),
				"token", "token-file", "admin-token", "admin-token-file")
		}
	}
	if slices.ContainsFunc(slices.Concat(c.listed.Issuing, c.listed.Admin), func(t access.Token) bool {
		return t.Name == access.Unnamed && strings.Contains(strings.ToLower(t.Secret), "token=")
	}) {
		c.Warnings = append(c.Warnings, "a token file's only line has token= but no name=, so the whole line counts as the token")
	}
	return nil
}

// readToken reads the setting name or name-file, whichever ranks higher. Of a file's tokens, a command sends the first.
func (l *loader) readToken(name string, purpose access.Purpose) (first string, listed []access.Token, err error) {
	secret, path, err := l.readSecret(name, "token")
	if err != nil {
		return "", nil, err
	}
	if path == "" {
		if err := access.CheckSecret(secret.text); err != nil {
			return "", nil, secret.withOrigin(err)
		}
		return secret.text, nil, nil
	}
	if listed, err = access.Parse(secret.text, purpose); err != nil {
		return "", nil, secret.withOrigin(fmt.Errorf("%s: %w", path, err))
	}
	return listed[0].Secret, listed, nil
}
