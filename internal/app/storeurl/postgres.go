package storeurl

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"log/slog"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

func openPostgres(loc *location, logger *slog.Logger) (*sql.DB, error) {
	config, err := postgresConfig(loc)
	if err != nil {
		return nil, err
	}
	warnOfIgnoredVariables(logger)
	return sql.OpenDB(&failoverConnector{Connector: newPostgresHosts(config), isReadOnly: isPostgresReadOnly}), nil
}

func isPostgresReadOnly(err error) bool {
	const readOnlyTransaction = "25006"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == readOnlyTransaction
}

// postgresConfig leaves most parameters to pgx, which reads them as libpq does,
// PG* variables and ~/.pgpass included. Secrets stay out of the text that pgx
// parses, because its errors quote that text.
func postgresConfig(loc *location) (*pgx.ConnConfig, error) {
	hostaddr := loc.params.take("hostaddr")
	lowestTLS, highestTLS := loc.params.take("ssl_min_protocol_version"), loc.params.take("ssl_max_protocol_version")
	query, err := loc.params.postgresQuery()
	if err != nil {
		return nil, err
	}
	if hostaddr != "" && len(loc.hosts) == 0 && !query.Has("host") {
		query.Set("host", hostaddr)
	}
	if (len(loc.hosts) > 1 || strings.Contains(query.Get("host"), ",")) && !query.Has("target_session_attrs") {
		query.Set("target_session_attrs", "read-write")
	}
	if loc.user != "" {
		query.Set("user", loc.user)
	}
	hosts := loc.hosts
	if len(hosts) > 1 {
		hosts, _ = loc.addrs("5432")
	}
	config, err := pgx.ParseConfig("postgres://" + strings.Join(hosts, ",") + "/" + url.PathEscape(loc.path) +
		"?" + strings.ReplaceAll(query.Encode(), "+", "%20"))
	if err != nil {
		var parseErr *pgconn.ParseConfigError
		if errors.As(err, &parseErr) {
			parseErr.ConnString = loc.String()
		}
		if query.Has("sslcert") && !query.Has("sslkey") { // Prisma's meaning
			return nil, invalid("%w; the server's certificate goes in sslrootcert", err)
		}
		return nil, invalid("%w", err)
	}
	if loc.password != "" {
		config.Password = loc.password
	}
	if hostaddr != "" {
		if err := useHostAddrs(config, hostaddr); err != nil {
			return nil, err
		}
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "firn"
	}
	if !query.Has("default_query_exec_mode") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // no named statements, so PgBouncer works
	}
	config.OnNotice = noteCancelledCommit
	return config, limitTLSVersions(config, lowestTLS, highestTLS)
}

// When a commit that waits for a synchronous standby is cancelled, say by
// pg_cancel_backend, PostgreSQL reports success and adds a mere warning. The
// types below turn that warning into an error.

var errCancelledCommit = errors.New("the commit was cancelled before a standby had confirmed it")

const cancelledCommitKey = "firn.cancelledCommit"

func noteCancelledCommit(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" { // the message itself may be translated
		conn.CustomData()[cancelledCommitKey] = true
	}
}

type postgresConn struct{ *stdlib.Conn }

func (c postgresConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.Conn.ExecContext(ctx, query, args)
	return result, c.confirm(err)
}

func (c postgresConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	// The role's settings may hide the warning. A startup parameter or a session's SET would not pass PgBouncer.
	if _, err := c.Conn.ExecContext(ctx, "SET LOCAL client_min_messages = warning", nil); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return postgresTx{tx, c}, nil
}

func (c postgresConn) confirm(err error) error {
	notes := c.Conn.Conn().PgConn().CustomData()
	cancelled := notes[cancelledCommitKey] != nil
	delete(notes, cancelledCommitKey)
	if cancelled && err == nil {
		return errCancelledCommit
	}
	return err
}

type postgresTx struct {
	driver.Tx
	conn postgresConn
}

func (tx postgresTx) Commit() error { return tx.conn.confirm(tx.Tx.Commit()) }
