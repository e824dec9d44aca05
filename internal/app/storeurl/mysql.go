package storeurl

import (
	"database/sql"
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
	connection_limit encoding pool reconnect serverVersion`)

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
	return sql.OpenDB(connector), nil
}

func mysqlConfig(loc *location) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = loc.user, loc.password, loc.path
	config.Timeout = connectTimeout
	config.InterpolateParams = true // one round trip for a statement, not three
	config.RejectReadOnly = true    // reconnects after a failover
	config.Params = map[string]string{"autocommit": "1"}
	if config.DBName == "" {
		return nil, invalid("the URL names no database, as in mysql://USER:PASSWORD@HOST/DATABASE")
	}

	if socket := loc.params.take("socket", "unix_socket"); socket != "" {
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
	off := strings.EqualFold(p.peek("useSSL"), "false")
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
