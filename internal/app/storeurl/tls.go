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
	ca := p.take("tls-ca", "ssl-ca", "sslrootcert", "ssl_ca_certs", "serverSslCert")
	cert, key := p.take("tls-cert", "ssl-cert", "ssl_certfile"), p.take("tls-key", "ssl-key", "ssl_keyfile")
	hasFiles := ca != "" || cert != "" || key != ""
	if word := p.take("tls", "ssl", "ssl-mode"); word != "" {
		var known bool
		if mode, known = tlsModes[fold(word)]; !known {
			return nil, 0, invalid("parameter tls (or ssl-mode) must be true, false, skip-verify or verify-ca")
		}
	} else if hasFiles {
		mode = tlsVerified
	}
	mode, err := p.takeVerification(mode)
	if err != nil {
		return nil, 0, err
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
			return nil, 0, invalid("parameters tls-cert and tls-key must name a PEM certificate and its key, and the server's certificate goes in tls-ca: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, mode, nil
}

// switchWords are the values of other clients' switches for verification, folded.
var switchWords = map[string]bool{
	"true": true, "1": true, "required": true, "certrequired": true, "optional": true, "certoptional": true, "strict": true, "full": true,
	"false": false, "0": false, "none": false, "certnone": false, "acceptinvalidcerts": false,
}

// takeVerification applies those switches to mode. One that asks for a check
// turns TLS on, and wins over any that waives it.
func (p *params) takeVerification(mode tlsMode) (tlsMode, error) {
	atLeast := tlsOff
	for _, s := range []struct {
		name       string
		waives     bool    // true turns the check off
		with, sans tlsMode // the least mode with the check, and the most without
	}{
		{"ssl_cert_reqs", false, tlsVerifyChain, tlsUnverified},
		{"ssl_verify_cert", false, tlsVerifyChain, tlsUnverified},
		{"ssl_check_hostname", false, tlsVerified, tlsVerifyChain},
		{"ssl_verify_identity", false, tlsVerified, tlsVerifyChain},
		{"sslaccept", false, tlsVerified, tlsUnverified},
		{"sslverify", false, tlsVerified, tlsUnverified},
		{"verifyPeer", false, tlsVerified, tlsUnverified},
		{"skip_verify", true, tlsOff, tlsUnverified},
		{"trustServerCertificate", true, tlsOff, tlsUnverified},
	} {
		if !p.has(s.name) {
			continue
		}
		switch on, known := switchWords[fold(p.take(s.name))]; {
		case !known:
			return 0, invalid("parameter %s: write tls=true, verify-ca or skip-verify in its place", s.name)
		case on != s.waives:
			atLeast = max(atLeast, s.with)
		default:
			mode = min(mode, s.sans)
		}
	}
	return max(mode, atLeast), nil
}

func verifyChain(state tls.ConnectionState, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, cert := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(cert)
	}
	_, err := state.PeerCertificates[0].Verify(options)
	return err
}
