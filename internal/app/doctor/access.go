package doctor

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/firn/firn/internal/app/config"
)

// certificateNotice is longer than that of deploy/alerts.yaml, since the doctor is run seldom.
const certificateNotice = 30 * day

func (e *exam) checkCertificate(now time.Time) {
	if e.cfg.Certificate == nil {
		return
	}
	for i, encoded := range e.cfg.Certificate.Certificate {
		certificate, err := x509.ParseCertificate(encoded)
		if err != nil {
			e.on(checkCertificate, "").fail(fmt.Sprintf("certificate %d of the file cannot be read: %v", i+1, err), "get the chain from its issuer again")
			continue
		}
		r := e.on(checkCertificate, certificate.Subject.String())
		checkValidity(r, certificate, now)
		if host := advertisedHost(e.cfg); i == 0 && host != "" {
			checkName(r, certificate, host)
		}
	}
}

func checkValidity(r reporter, certificate *x509.Certificate, now time.Time) {
	const fixRenew = "renew it, and replace the files of --tls-cert and --tls-key"
	end := certificate.NotAfter.UTC().Format(time.RFC3339)
	switch left := certificate.NotAfter.Sub(now); {
	case left < 0:
		r.fail("it expired at "+end+", so clients refuse it", fixRenew)
	case now.Before(certificate.NotBefore):
		r.fail("it is not valid before "+certificate.NotBefore.UTC().Format(time.RFC3339)+", so clients refuse it",
			"check this host's clock, or keep the old certificate until then")
	case left < certificateNotice:
		r.warn(fmt.Sprintf("it expires at %s, in %s", end, daysOrHours(left)), fixRenew)
	default:
		r.ok("it is valid until %s", end)
	}
}

func checkName(r reporter, certificate *x509.Certificate, host string) {
	if err := certificate.VerifyHostname(host); err != nil {
		r.warn(fmt.Sprintf("it does not name %s, which this server advertises, so clients that dial that refuse it (%v)", host, err),
			"add that name to the certificate, or give --advertise a name that it has")
		return
	}
	r.ok("it names %s, which this server advertises", host)
}

// advertisedHost returns the host in the address that a server gives its clients, or "" if it gives none.
func advertisedHost(cfg *config.Config) string {
	if cfg.GRPC == "" && cfg.Advertise == "" {
		return ""
	}
	address := cmp.Or(cfg.Advertise, cfg.GRPC)
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		name, _ := os.Hostname()
		return cmp.Or(name, "localhost")
	}
	return host
}

func (e *exam) checkListeners() {
	for _, listener := range []struct{ flag, addr string }{{"--http", e.cfg.HTTP}, {"--grpc", e.cfg.GRPC}, {"--resp", e.cfg.RESP}} {
		r := e.on(checkListeners, listener.flag+" "+listener.addr)
		hasToken, hasTLS := len(e.cfg.Tokens().Issuing) > 0, e.cfg.Certificate != nil
		switch {
		case listener.addr == "":
		case config.IsLoopback(listener.addr):
			r.ok("only this host can reach it")
		case hasToken && hasTLS:
			r.ok("it has TLS, and asks for a token")
		default:
			if !hasToken {
				r.warn("it reaches beyond this host with no token, so anyone there can use up keys", "add --token-file FILE")
			}
			if !hasTLS {
				r.warn("it reaches beyond this host with no TLS, so the network can read tokens and change IDs",
					"add --tls-cert FILE and --tls-key FILE, unless a proxy or a mesh encrypts its traffic")
			}
		}
	}
}
