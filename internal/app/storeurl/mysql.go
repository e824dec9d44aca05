package storeurl

import (
	"database/sql"
	"errors"
	"log/slog"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// otherClientsParams come along in URLs pasted from JDBC, Go and ORM settings,
// and mean nothing to Firn.
var otherClientsParams = strings.Fields(`
	allowMultiQueries allowPublicKeyRetrieval autoReconnect cachePrepStmts characterEncoding characterSetResults
	connectTimeout connectionTimeZone failOverReadOnly maxReconnects nullCatalogMeansCurrent prepStmtCacheSize
	prepStmtCacheSqlLimit rewriteBatchedStatements serverTimezone socketTimeout tinyInt1isBit useAffectedRows
	useJDBCCompliantTimezoneShift useLegacyDatetimeCode useServerPrepStmts useTimezone useUnicode zeroDateTimeBehavior
	charset clientFoundRows collation interpolateParams loc multiStatements parseTime readTimeout timeout writeTimeout
	connection_limit encoding pool reconnect serverVersion
	cacheResultSetMetadata cacheServerConfiguration createDatabaseIfNotExist elideSetAutoCommits forceConnectionTimeZoneToSession
	maintainTimeStats tcpKeepAlive useCursorFetch useLocalSessionState useInformationSchema useCompression
	allowNativePasswords checkConnLiveness compress maxAllowedPacket rejectReadOnly time_zone timezone
	autocommit binary_prefix local_infile pool_timeout statement_cache_size checkout_timeout prepared_statements reaping_frequency`)

var mysqlRefusals = []refusal{
	{"trustCertificateKeyStoreUrl trustCertificateKeyStorePassword trustCertificateKeyStoreType trustStore trustStorePassword ssl-capath",
		"export the certificates as one PEM file, and write tls-ca=FILE"},
	{"clientCertificateKeyStoreUrl clientCertificateKeyStorePassword clientCertificateKeyStoreType keyStore keyStorePassword sslidentity sslpassword",
		"export the certificate and its key as PEM files, and write tls-cert=FILE&tls-key=FILE"},
	{"enabledTLSProtocols tlsVersions tls-version ssl-cipher tlsCiphersuites enabledSSLCipherSuites",
		"Firn uses TLS 1.2 or 1.3 with Go's ciphers; remove it, and set any further limit on the server"},
}

func openMySQL(loc *location, logger *slog.Logger) (*sql.DB, error) {
	config, err := mysqlConfig(loc)
	if err != nil {
		return nil, err
	}
	config.Logger = driverLog{logger}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(&failoverConnector{Connector: connector, isReadOnly: isMySQLReadOnly}), nil
}

func isMySQLReadOnly(err error) bool {
	const optionPreventsStatement, readOnlyTransaction, readOnlyMode = 1290, 1792, 1836
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (failure.Number == optionPreventsStatement || failure.Number == readOnlyTransaction || failure.Number == readOnlyMode)
}

func mysqlConfig(loc *location) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = loc.user, loc.password, loc.path
	config.Timeout = connectTimeout
	config.InterpolateParams = true // one round trip for a statement, not three
	config.Params = map[string]string{"autocommit": "1"}
	if config.DBName == "" {
		return nil, invalid("the URL names no database, as in mysql://USER:PASSWORD@HOST/DATABASE")
	}

	if socket := loc.params.take("socket", "unix_socket", "socketPath"); socket != "" {
		config.Net, config.Addr = "unix", socket
	} else {
		addrs, err := loc.addrs("3306")
		if err != nil {
			return nil, err
		}
		if len(addrs) > 1 {
			return nil, invalid("MySQL takes one host; name the primary, or a proxy or DNS name that follows it")
		}
		config.Net, config.Addr = "tcp", addrs[0]
	}

	if err := loc.params.refuse(mysqlRefusals); err != nil {
		return nil, err
	}
	mode, err := jdbcTLSMode(&loc.params)
	if err != nil {
		return nil, err
	}
	if config.TLS, mode, err = loc.params.takeTLS(mode); err != nil {
		return nil, err
	}
	config.AllowFallbackToPlaintext = mode == tlsPreferred
	loc.params.take(otherClientsParams...)
	return config, loc.params.refuseRest(tlsParams + ", ssl-mode and socket")
}

// jdbcTLSMode reads the older TLS switches of JDBC URLs.
func jdbcTLSMode(p *params) (tlsMode, error) {
	disabled, err := p.takeBool("ssl_disabled") // Python's
	if err != nil {
		return 0, err
	}
	off := disabled || strings.EqualFold(p.peek("useSSL"), "false")
	mode := tlsPreferred
	for name, implied := range map[string]tlsMode{"useSSL": tlsUnverified, "requireSSL": tlsUnverified, "verifyServerCertificate": tlsVerifyChain} {
		on, err := p.takeBool(name)
		if err != nil {
			return 0, err
		}
		if on {
			mode = max(mode, implied)
		}
	}
	if off {
		return tlsOff, nil
	}
	return mode, nil
}
