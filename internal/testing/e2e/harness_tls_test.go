package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// testCertificate is a self-signed certificate for 127.0.0.1 and its key, in PEM.
var testCertificate = sync.OnceValues(func() (cert, key []byte) { return newCertificate(time.Now().Add(24 * time.Hour)) })

func newCertificate(end time.Time) (cert, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "firn test"},
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              end,
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	if cert, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private); err != nil {
		panic(err)
	}
	if key, err = x509.MarshalPKCS8PrivateKey(private); err != nil {
		panic(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

// testAuthority trusts the test certificate.
func testAuthority() *x509.CertPool {
	cert, _ := testCertificate()
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(cert)
	return pool
}

// Certificate writes the files for --tls-cert and --tls-key. The first also serves for --tls-ca.
func (m *machine) Certificate() (certFile, keyFile string) {
	m.t.Helper()
	cert, key := testCertificate()
	return m.WriteFile("cert.pem", string(cert)), m.WriteFile("key.pem", string(key))
}
