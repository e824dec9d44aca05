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

const maxFileBytes = 1 << 20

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

// readAgain is readText for a file that a server reads again later. A pipe can be read only once, so its text is kept.
func (l *loader) readAgain(path string) ([]byte, error) {
	if text, kept := l.piped[path]; kept {
		return text, nil
	}
	text, err := readText(path)
	if info, statErr := os.Stat(path); err == nil && statErr == nil && !info.Mode().IsRegular() {
		l.piped[path] = text
	}
	return text, err
}

// readSecret returns what is given as name or as name-file, whichever ranks higher, and the path if that is the file.
// Errors call it a noun.
func (l *loader) readSecret(name, noun string) (secret value, path string, err error) {
	secret, file := l.values[name], l.values[name+"-file"]
	switch {
	case !file.given() || file.rank < secret.rank:
		return secret, "", nil
	case file.rank == secret.rank:
		return value{}, "", fmt.Errorf("%s and %s both give a %s: remove one of them", secret.origin, file.origin, noun)
	}
	text, err := l.readAgain(file.text)
	if err != nil {
		return value{}, "", file.withOrigin(err)
	}
	if strings.TrimSpace(string(text)) == "" {
		return value{}, "", file.withOrigin(fmt.Errorf("%s is empty: write the %s in it", file.text, noun))
	}
	return value{string(text), file.origin, file.rank}, file.text, nil
}

func (l *loader) readPublicIDKeys(c *Config) error {
	keys, _, err := l.readSecret("public-id-keys", "key")
	c.PublicIDKeys, c.origins["public-id-keys"] = strings.TrimSpace(keys.text), keys.origin
	return err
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
	certPEM, err := l.readAgain(cert.text)
	if err != nil {
		return cert.withOrigin(err)
	}
	keyPEM, err := l.readAgain(key.text)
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

// RereadCertificate reads --tls-cert and --tls-key again. Only one goroutine at a time may reread.
func (c *Config) RereadCertificate() (*tls.Certificate, error) {
	again := *c
	err := c.loader.readCertificate(&again)
	return again.Certificate, err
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
