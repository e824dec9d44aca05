package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// A TLSServer is a server that also speaks TLS.
type TLSServer struct {
	*Server
	TLSAddr string // the same as Addr where the protocol negotiates TLS

	// A self-signed certificate for 127.0.0.1, good for both server and client.
	CertFile, KeyFile string
}

// StartTLS starts a server with TLS for this test alone. ZooKeeper, etcd and
// Redis demand a client certificate on their TLS port.
func StartTLS(t testing.TB, kind Kind) TLSServer {
	t.Helper()
	program := serverProgram(t, kind)
	s, err := newServer(kind)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.remove)
	cert, key, both := filepath.Join(s.Dir, "cert.pem"), filepath.Join(s.Dir, "key.pem"), filepath.Join(s.Dir, "both.pem")
	server := TLSServer{Server: s, TLSAddr: FreeAddr(), CertFile: cert, KeyFile: key}
	var settings []string
	switch kind {
	case MySQL, MariaDB:
		server.TLSAddr, settings = s.Addr, []string{"--ssl-cert=" + cert, "--ssl-key=" + key}
	case Postgres:
		server.TLSAddr, settings = s.Addr, []string{"--ssl=on", "--ssl_cert_file=" + cert, "--ssl_key_file=" + key}
	case ZooKeeper:
		settings = []string{"secureClientPort=" + portOf(server.TLSAddr), "secureClientPortAddress=127.0.0.1",
			"serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
			"ssl.keyStore.location=" + both, "ssl.trustStore.location=" + cert}
	case Etcd:
		settings = []string{"--listen-client-urls", "http://" + s.Addr + ",https://" + server.TLSAddr,
			"--cert-file", cert, "--key-file", key, "--trusted-ca-file", cert, "--bcrypt-cost", "4"}
	case Redis:
		settings = []string{"--tls-port", portOf(server.TLSAddr), "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert}
	}
	certPEM, keyPEM := selfSigned(t)
	err = errors.Join(os.WriteFile(cert, certPEM, 0o600), os.WriteFile(key, keyPEM, 0o600),
		os.WriteFile(both, slices.Concat(keyPEM, certPEM), 0o600), s.prepare(program, settings))
	if err == nil {
		err = errors.Join(handOver(cert, s.owner), handOver(key, s.owner))
	}
	if err == nil {
		err = s.run()
	}
	if err == nil {
		err = s.await(func() error { return listening(server.TLSAddr) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func selfSigned(t testing.TB) (certPEM, keyPEM []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "firn test"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:     true, BasicConstraintsValid: true,
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
}
