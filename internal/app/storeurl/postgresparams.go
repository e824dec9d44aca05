package storeurl

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// pgxParams are the names that pgx reads, which other tools write in other cases.
var pgxParams = strings.Fields(`application_name channel_binding require_auth sslcert sslkey sslmode sslnegotiation sslrootcert
	target_session_attrs`)

// postgresTuningParams tune libpq, JDBC, Prisma, Rails, pgxpool and the like, and mean nothing to Firn.
var postgresTuningParams = strings.Fields(`
	fallback_application_name gssdelegation gsslib keepalives keepalives_count keepalives_idle keepalives_interval
	load_balance_hosts sslcompression sslkeylogfile tcp_user_timeout
	adaptiveFetch assumeMinServerVersion autosave binaryTransfer cancelSignalTimeout defaultRowFetchSize hostRecheckSeconds
	loggerLevel loginTimeout logServerErrorDetail logUnclosedConnections preferQueryMode preparedStatementCacheQueries
	preparedStatementCacheSizeMiB prepareThreshold reWriteBatchedInserts socketTimeout stringtype tcpKeepAlive tcpNoDelay
	connection_limit max_connection_lifetime max_idle_connection_lifetime pgbouncer pool_timeout statement_cache_size
	advisory_locks checkout_timeout encoding idle_timeout min_messages pool prepared_statements reaping_frequency reconnect timeout
	pool_health_check_period pool_max_conn_idle_time pool_max_conn_lifetime pool_max_conn_lifetime_jitter pool_max_conns
	pool_min_conns pool_min_idle_conns binary_parameters
	async_fallback charset prepared_statement_cache_size serverVersion supa uselibpqcompat`)

var postgresRefusals = []refusal{
	{"sslpassword", "give the password of the TLS key in PGSSLPASSWORD, not in the URL"},
	{"sslcrl sslcrldir", "Firn reads no revocation lists; to go without, remove it and keep sslmode=verify-full with sslrootcert=FILE"},
	{"gssencmode", "Firn has no GSSAPI encryption; write sslmode=verify-full in its place"},
	{"requirepeer", "Firn cannot check who runs the server; remove it, and keep the socket in a folder that only that user can write to"},
	{"oauth_issuer oauth_client_id oauth_client_secret oauth_scope scram_client_key scram_server_key authenticationPluginClassName",
		"Firn logs in with a password, or with sslcert=FILE and sslkey=FILE; write one of those in its place"},
	{"sslidentity sslfactory sslfactoryarg sslhostnameverifier sslpasswordcallback tls tls-ca tls-cert tls-key",
		"for PostgreSQL write sslmode=verify-full, and name PEM files in sslrootcert, sslcert and sslkey"},
	{"targetServerType", "Firn needs the server that takes writes; write target_session_attrs=read-write"},
	{"sslaccept ssl requiressl", "write sslmode=disable, require or verify-full in its place"},
}

// postgresSynonyms turns other tools' settings into pgx's, or into nothing. The keys are folded.
var postgresSynonyms = map[string]param{
	"gssencmode=disable": {}, "gssencmode=prefer": {}, "gssencmode=allow": {},
	"requiressl=0": {}, "requiressl=1": {"sslmode", "require"},
	"ssl=false": {"sslmode", "disable"}, "ssl=0": {"sslmode", "disable"}, "ssl=disable": {"sslmode", "disable"},
	"ssl=prefer": {"sslmode", "prefer"}, "ssl=true": {"sslmode", "require"}, "ssl=1": {"sslmode", "require"},
	"ssl=require": {"sslmode", "require"}, "ssl=verifyca": {"sslmode", "verify-ca"}, "ssl=verifyfull": {"sslmode", "verify-full"},
	"sslmode=noverify": {"sslmode", "require"},
	"sslaccept=strict": {"sslmode", "verify-full"}, "sslaccept=acceptinvalidcerts": {},
	"sslfactory=org.postgresql.ssl.nonvalidatingfactory": {}, "sslfactory=org.postgresql.ssl.libpqfactory": {},
	"sslfactory=org.postgresql.ssl.defaultjavasslfactory": {"sslmode", "verify-full"},
	"targetservertype=primary":                            {"target_session_attrs", "read-write"}, "targetservertype=master": {"target_session_attrs", "read-write"},
	"targetservertype=any": {}, "targetservertype=preferprimary": {},
}

// sslModes are in order of strength.
var sslModes = []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}

// postgresQuery returns the parameters as pgx names them.
// pgx sends those that it does not know to the server, as settings.
func (p *params) postgresQuery() (url.Values, error) {
	query := url.Values{}
	if schema := p.take("schema"); schema != "" && (schema != "public" || p.peek("pgbouncer") == "") { // PgBouncer refuses a search_path
		query.Set("search_path", pgx.Identifier{schema}.Sanitize())
	}
	if schemas := p.take("currentSchema", "schema_search_path"); schemas != "" {
		query.Set("search_path", schemas)
	}
	p.take(postgresTuningParams...)
	leastMode := -1 // an index of sslModes
	for _, each := range *p {
		if synonym, ok := postgresSynonyms[fold(each.name+"="+each.value)]; ok {
			if synonym.name == "sslmode" && fold(each.name) != "sslmode" {
				if each.name != "ssl" || !p.has("sslmode") { // beside sslmode, libpq and JDBC pass over ssl
					leastMode = max(leastMode, slices.Index(sslModes, synonym.value))
				}
				continue
			}
			each = synonym
		} else if err := (params{each}).refuse(postgresRefusals); err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(pgxParams, func(name string) bool { return fold(name) == fold(each.name) }); at >= 0 {
			each.name = pgxParams[at]
		}
		switch {
		case each.name == "", each.name == "connectTimeout": // JDBC's, which folds to libpq's
		case each.name == "options" && strings.HasPrefix(each.value, "-c+"): // Python writes a space as +
			query.Set(each.name, strings.ReplaceAll(each.value, "+", " "))
		default:
			query.Set(each.name, each.value)
		}
	}
	if leastMode > slices.Index(sslModes, query.Get("sslmode")) {
		query.Set("sslmode", sslModes[leastMode])
	}
	return query, nil
}

var tlsVersions = map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}

// limitTLSVersions applies libpq's two parameters. Nothing below TLS 1.2 is ever used.
func limitTLSVersions(config *pgx.ConnConfig, lowest, highest string) error {
	low, knownLow := tlsVersions[fold(lowest)]
	high, knownHigh := tlsVersions[fold(highest)]
	if low = max(low, tls.VersionTLS12); !knownLow || !knownHigh || high != 0 && high < low {
		return invalid("parameters ssl_min_protocol_version and ssl_max_protocol_version must allow TLSv1.2 or TLSv1.3")
	}
	configs := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		configs = append(configs, fallback.TLSConfig)
	}
	for _, each := range configs {
		if each != nil {
			each.MinVersion, each.MaxVersion = low, high
		}
	}
	return nil
}

// useHostAddrs connects to libpq's hostaddr, while the host's name is still the one verified.
func useHostAddrs(config *pgx.ConnConfig, hostaddr string) error {
	names := []string{config.Host}
	for _, fallback := range config.Fallbacks {
		names = append(names, fallback.Host)
	}
	names = slices.Compact(names)
	addrs := slices.Compact(strings.Split(hostaddr, ","))
	if len(addrs) != len(names) || strings.HasPrefix(config.Host, "/") {
		return invalid("parameter hostaddr needs one address for each host name; or remove it, and write the addresses as the hosts")
	}
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, name string) ([]string, error) {
		return lookUp(ctx, cmp.Or(addrs[slices.Index(names, name)], name))
	}
	return nil
}

// warnOfIgnoredVariables names those of libpq that guard a connection, and that pgx passes over.
func warnOfIgnoredVariables(logger *slog.Logger) {
	for _, name := range strings.Fields("PGSSLCRL PGSSLCRLDIR PGREQUIREPEER PGREQUIRESSL PGGSSENCMODE PGHOSTADDR PGSSLMINPROTOCOLVERSION") {
		if value := os.Getenv(name); !slices.Contains([]string{"", "0", "disable", "prefer"}, value) {
			logger.Warn("Firn ignores a variable of PostgreSQL's clients", "variable", name, "fix", "put the setting in the URL")
		}
	}
}

// withParameterCure explains the refusal, by the server or by PgBouncer, of a parameter that went to it as a setting.
func withParameterCure(err error) error {
	if text := err.Error(); strings.Contains(text, "unsupported startup parameter") || strings.Contains(text, "(SQLSTATE 42704)") {
		return fmt.Errorf("%w; remove that parameter from the URL, and if it is a setting of the server, give it with ALTER ROLE ... SET", err)
	}
	return err
}
