package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes  = 1 << 20
	maxTokenBytes = 4096
)

// readText reads a small text file as UTF-8.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil && strings.Contains(path, "://") { // not quoted, since it may hold a password
		return nil, errors.New("want the path of a file, not a URL; a store's URL goes in --store")
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB: is it the right file?", path)
	}
	return text, err
}

func (l *loader) readTokens(c *Config) (err error) {
	if c.Token, err = l.readToken("token"); err != nil {
		return err
	}
	if c.AdminToken, err = l.readToken("admin-token"); err != nil {
		return err
	}
	if c.Token != "" && c.Token == c.AdminToken {
		return c.Blame(errors.New("the two tokens are the same, so whoever takes IDs could also change keys: choose another admin token"),
			"token", "token-file", "admin-token", "admin-token-file")
	}
	return nil
}

// readSecret returns what is given as name or as name-file, whichever ranks higher. Errors call it a noun.
func (l *loader) readSecret(name, noun string) (value, error) {
	secret, file := l.values[name], l.values[name+"-file"]
	switch {
	case !file.given() || file.rank < secret.rank:
		return secret, nil
	case file.rank == secret.rank:
		return value{}, fmt.Errorf("%s and %s give the same %s twice: remove one of them", secret.origin, file.origin, noun)
	}
	text, err := readText(file.text)
	if err != nil {
		return value{}, file.withOrigin(err)
	}
	if secret = (value{strings.TrimSpace(string(text)), file.origin, file.rank}); secret.text == "" {
		return value{}, file.withOrigin(fmt.Errorf("%s is empty: write the %s in it", file.text, noun))
	}
	return secret, nil
}

func (l *loader) readPublicIDKeys(c *Config) error {
	keys, err := l.readSecret("public-id-keys", "key")
	c.PublicIDKeys, c.origins["public-id-keys"] = keys.text, keys.origin
	return err
}

func (l *loader) readToken(name string) (string, error) {
	token, err := l.readSecret(name, "token")
	if err != nil {
		return "", err
	}
	if len(token.text) > maxTokenBytes || strings.ContainsFunc(token.text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", token.withOrigin(fmt.Errorf("a token must be one line of at most %d printable ASCII characters, to fit in a header", maxTokenBytes))
	}
	return token.text, nil
}

func (l *loader) readCertificate(c *Config) error {
	cert, key := l.values["tls-cert"], l.values["tls-key"]
	switch {
	case !cert.given() && !key.given():
		return nil
	case !key.given():
		return cert.withOrigin(errors.New("a certificate needs its private key: add --tls-key"))
	case !cert.given():
		return key.withOrigin(errors.New("a private key needs its certificate: add --tls-cert"))
	}
	certPEM, err := readText(cert.text)
	if err != nil {
		return cert.withOrigin(err)
	}
	keyPEM, err := readText(key.text)
	if err != nil {
		return key.withOrigin(err)
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", cert.origin, key.origin, err)
	}
	c.Certificate = &pair
	return nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}
