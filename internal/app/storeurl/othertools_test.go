package storeurl_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/testing/testserver"
)

// otherToolsURLs opens each URL, and wants a refusal with the cause beside it, or else a store that works.
func otherToolsURLs(t *testing.T, server testserver.TLSServer) {
	const certificate = "certificate"
	urls := map[testserver.Kind]map[string]string{
		testserver.Postgres: {
			"postgresql://postgres@ADDR/DB?keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9": "",
			"postgresql://postgres@ADDR/DB?gssencmode=disable&gsslib=gssapi&sslcompression=0&load_balance_hosts=random&requiressl=1":    "",
			"postgresql://postgres@ADDR/DB?ssl_min_protocol_version=TLSv1.3&channel_binding=prefer&fallback_application_name=x":         "",
			"postgresql://postgres@db.invalid:PORT/DB?hostaddr=127.0.0.1":                                                               "",
			"postgresql:///?hostaddr=127.0.0.1&port=PORT&dbname=DB&user=postgres":                                                       "",
			"postgresql+psycopg2://postgres@ADDR/DB?options=-c+search_path%3Dpublic":                                                    "",
			"postgresql+asyncpg://postgres@ADDR/DB?ssl=require&prepared_statement_cache_size=0":                                         "",
			"postgresql://postgres@ADDR/DB?schema=public&connection_limit=5&pool_timeout=2&sslaccept=accept_invalid_certs":              "",
			"postgis://postgres@ADDR/DB?pool=5&encoding=unicode&prepared_statements=false&sslmode=no-verify":                            "",
			"jdbc:postgresql://ADDR/DB?user=postgres&ssl=false&ApplicationName=x&currentSchema=public&connectTimeout=10":                "",
			"jdbc:postgresql://ADDR/DB?user=postgres&ssl=true&sslMode=verify-full&sslRootCert=CERT&targetServerType=primary":            "",

			"postgresql://postgres@db.invalid:PORT/DB?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=CERT": certificate,
			"postgresql://postgres@ADDR/DB?sslaccept=strict&sslmode=require":                                   certificate,
			"postgresql://postgres@ADDR/DB?ssl=true&sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory":       certificate,
			"postgresql://postgres@ADDR/DB?channelBinding=require":                                             "channel",
			"postgresql://postgres@ADDR/DB?keepalive=1":                                                        `"keepalive" (SQLSTATE 42704); remove that parameter`,
			"postgresql://postgres@ADDR/DB?schema=Absent":                                                      "no schema has been selected",
		},
		testserver.MySQL: {
			"mysql+pymysql://root@ADDR/DB?charset=utf8mb4&ssl_ca=CERT&ssl_verify_cert=true&ssl_verify_identity=true": "",
			"mysql+mysqlconnector://root@ADDR/DB?ssl_disabled=True&autocommit=false":                                 "",
			"mysql2://root@ADDR/DB?encoding=utf8mb4&pool=5&reconnect=true&sslca=CERT&sslverify=true":                 "",
			"mysql://root@ADDR/DB?connection_limit=5&pool_timeout=2&sslaccept=accept_invalid_certs":                  "",
			"jdbc:mariadb://ADDR/DB?user=root&sslMode=verify-full&serverSslCert=CERT&createDatabaseIfNotExist=true":  "",

			"mysql://root@ADDR/DB?sslaccept=strict":                  certificate,
			"mysql+pymysql://root@ADDR/DB?ssl_verify_cert=true":      certificate,
			"mysql://root@ADDR/DB?useSSL=false&ssl_check_hostname=1": certificate,
		},
		testserver.Redis: {
			"valkey://ADDR?db=DB&socket_timeout=5&health_check_interval=30&decode_responses=True&protocol=3": "",
			"redis://ADDR/DB?dial_timeout=3s&pool_size=20&max_retries=2&family=0&clientName=x":               "",
			"rediss://TLS/DB?ssl_cert_reqs=CERT_NONE&ssl_certfile=CERT&ssl_keyfile=KEY":                      "",
			"rediss://TLS/DB?ssl_cert_reqs=required&ssl_ca_certs=CERT&ssl_certfile=CERT&ssl_keyfile=KEY":     "",

			"rediss://TLS/DB?ssl_check_hostname=false": certificate,
			"valkeys://TLS/DB?skip_verify=false":       certificate,
		},
	}
	_, port, _ := strings.Cut(server.Addr, ":")
	for url, cause := range urls[server.Kind] {
		own := server.URL(t)
		url = strings.NewReplacer("CERT_NONE", "CERT_NONE", "TLSv", "TLSv", "ADDR", server.Addr, "TLS", server.TLSAddr, "PORT", port,
			"DB", own[strings.LastIndex(own, "/")+1:], "CERT", server.CertFile, "KEY", server.KeyFile).Replace(url)
		if cause != "" {
			wantRefusal(t, url, cause)
			continue
		}
		name := write(t, open(t, url).Store)
		wantKept(t, open(t, own).Store, name)
	}
}

func TestParametersThatCannotBeHonouredAreNamed(t *testing.T) {
	for url, advice := range map[string]string{
		"postgres://HOST/d?sslcrl=root.crl":                           "sslcrl: Firn reads no revocation lists",
		"postgres://HOST/d?gssencmode=require":                        "gssencmode: Firn has no GSSAPI encryption; write sslmode",
		"postgres://HOST/d?requirepeer=postgres":                      "requirepeer",
		"postgres://HOST/d?oauth_client_secret=s3cret":                "oauth_client_secret",
		"postgres://HOST/d?sslPassword=s3cret":                        "PGSSLPASSWORD",
		"postgres://HOST/d?tls=true":                                  "write sslmode=verify-full",
		"postgres://HOST/d?sslidentity=a.p12":                         "PEM files",
		"postgres://HOST/d?sslcert=server.pem":                        "goes in sslrootcert",
		"postgres://HOST/d?ssl_max_protocol_version=TLSv1.1":          "must allow TLSv1.2",
		"postgres://HOST/d?hostaddr=127.0.0.1,127.0.0.2":              "one address for each host",
		"postgres://HOST/d?targetServerType=secondary":                "target_session_attrs",
		"postgres://%2Frun%2Fabsent/d":                                "?host=FOLDER",
		"mysql://HOST/d?trustCertificateKeyStorePassword=s3cret":      "tls-ca=FILE",
		"mysql://HOST/d?clientCertificateKeyStoreUrl=file:client.jks": "tls-cert=FILE",
		"mysql://HOST/d?enabledTLSProtocols=TLSv1.3":                  "enabledTLSProtocols",
		"mysql+srv://HOST/d":                                          "must start with",
		"redis+ssl://HOST":                                            "must start with",
		"redis://HOST/1?db=2":                                         "different databases",
		"redis://HOST?keyPrefix=app":                                  `unknown parameter "keyPrefix"`,
		"rediss://HOST?ssl_cert_reqs=maybe":                           "ssl_cert_reqs: write tls=",
	} {
		_, err := tryOpen(t, strings.Replace(url, "HOST", "u:s3cret@"+testserver.FreeAddr(), 1))
		if !errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), advice) {
			t.Errorf("Open(%s) = %v, want ErrInvalid with %q", url, err, advice)
		}
	}
}

func TestIgnoredSecurityVariableIsAWarning(t *testing.T) {
	url := testserver.Shared(t, testserver.Postgres).URL(t)
	t.Setenv("PGSSLCRL", "root.crl")
	if _, log := openLogged(t, url, storeurl.Options{}); !strings.Contains(log, "variable=PGSSLCRL") {
		t.Errorf("the log has %q", log)
	}
}
