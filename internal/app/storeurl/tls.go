package storeurl

import (
	"crypto/tls"
	"crypto/x509"
	"os"
)

const tlsParams = "tls, tls-ca, tls-cert, tls-key"

type tlsMode int

const (
	tlsOff         tlsMode = iota
	tlsPreferred           // unverified, and only if the server offers it
	tlsUnverified          // encrypted, whoever the server is
	tlsVerifyChain         // the certificate's issuer is checked, but not its name
	tlsVerified
)

// tlsModes has Firn's words, and those of MySQL's clients, folded.
var tlsModes = map[string]tlsMode{
	"false": tlsOff, "disabled": tlsOff, "disable": tlsOff,
	"preferred": tlsPreferred, "prefer": tlsPreferred,
	"skipverify": tlsUnverified, "required": tlsUnverified, "require": tlsUnverified,
	"verifyca": tlsVerifyChain,
	"true":     tlsVerified, "verifyidentity": tlsVerified, "verifyfull": tlsVerified,
}

// takeTLS reads the TLS parameters. The configuration is nil if TLS is off, and
// leaves the server's name to the dialer.
func (p *params) takeTLS(mode tlsMode) (*tls.Config, tlsMode, error) {
	ca := p.take("tls-ca", "ssl-ca", "sslrootcert")
	cert, key := p.take("tls-cert", "ssl-cert"), p.take("tls-key", "ssl-key")
	hasFiles := ca != "" || cert != "" || key != ""
	if word := p.take("tls", "ssl", "ssl-mode"); word != "" {
		var known bool
		if mode, known = tlsModes[fold(word)]; !known {
			return nil, 0, invalid("parameter tls (or ssl-mode) must be true, false, skip-verify or verify-ca")
		}
	} else if hasFiles {
		mode = tlsVerified
	}
	if mode == tlsOff {
		if hasFiles {
			return nil, 0, invalid("the URL turns TLS off but names certificate files; drop one or the other")
		}
		return nil, mode, nil
	}

	config := &tls.Config{InsecureSkipVerify: mode != tlsVerified}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, 0, invalid("parameter tls-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, 0, invalid("parameter tls-ca: %s holds no PEM certificate", ca)
		}
		mode = max(mode, tlsVerifyChain) // whoever names an issuer expects it to be checked
	}
	if mode == tlsVerifyChain {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state, config.RootCAs) }
	}
	if cert != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, 0, invalid("parameters tls-cert and tls-key must name a PEM certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, mode, nil
}

func verifyChain(state tls.ConnectionState, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, cert := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(cert)
	}
	_, err := state.PeerCertificates[0].Verify(options)
	return err
}
