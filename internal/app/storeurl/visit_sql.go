package storeurl

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/sqlstore"
)

var marksTable = Table{
	Name:   "firn_marks",
	Rights: "SELECT, INSERT, UPDATE",
	Trials: []string{
		"INSERT INTO firn_marks (name, mark, version, attrs) SELECT name, mark, version, attrs FROM firn_marks WHERE 1 = 0",
		"UPDATE firn_marks SET mark = mark, version = version, attrs = attrs WHERE 1 = 0",
	},
	own: true,
}

// sqlQuestions are the queries that differ between the servers.
type sqlQuestions struct{ readOnly, follows, identity, unixMicros string }

var questionsOfKind = map[string]sqlQuestions{
	"mysql": {
		readOnly: "SELECT @@read_only OR @@innodb_read_only", // which an administrator's writes would pass
		// As with replicas, MySQL shows this only to an account with the PROCESS right.
		follows: `SELECT EXISTS (SELECT 1 FROM information_schema.processlist WHERE user = 'system user' AND state LIKE '%relay log%')
			/*M! OR (SELECT variable_value = 'ON' FROM information_schema.global_status WHERE variable_name = 'SLAVE_RUNNING') */`,
		// MariaDB has no server_uuid. The high bits of UUID_SHORT are the time at which the server started.
		identity:   "SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir, UUID_SHORT() >> 24), DATABASE()",
		unixMicros: "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
	},
	"postgres": {
		readOnly: "SELECT current_setting('transaction_read_only') = 'on'",
		follows:  "SELECT pg_is_in_recovery()",
		identity: `SELECT extract(epoch FROM pg_postmaster_start_time())::text,
			concat_ws('.', current_database(), COALESCE(to_regclass('firn_marks')::oid::text, current_schema()))`,
		unixMicros: "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
	},
}

func visitSQL(ctx context.Context, loc *location, table Table, logger *slog.Logger) (*Visit, error) {
	if loc.kind == "sqlite" {
		return visitSQLite(ctx, loc.path, table)
	}
	conn, err := openSQL(ctx, loc, logger)
	if err != nil {
		return nil, err
	}
	return &Visit{Conn: conn, Examiner: sqlServer{conn.DB, loc.kind, table, questionsOfKind[loc.kind]}}, nil
}

func visitSQLStore(ctx context.Context, loc *location, logger *slog.Logger) (*Visit, error) {
	v, err := visitSQL(ctx, loc, marksTable, logger)
	if err != nil {
		return nil, err
	}
	if !v.Absent {
		v.Store, err = sqlstore.New(ctx, v.DB, sqlstore.WithLogger(logger), sqlstore.WithinPoolLimit(), sqlstore.Mirrored(), sqlstore.WithoutCreating())
	}
	if v.Absent || errors.Is(err, sqlstore.ErrNoTable) {
		v.Store, v.Absent, err = new(store.Memory), true, nil
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// An sqlServer is the Examiner of MySQL, MariaDB and PostgreSQL.
type sqlServer struct {
	db    *sql.DB
	kind  string
	table Table
	asks  sqlQuestions
}

func (s sqlServer) scan(ctx context.Context, query string, into any) error {
	return s.db.QueryRowContext(ctx, query).Scan(into)
}

// ErrNoSuchTable reports that another system's database lacks its table.
var ErrNoSuchTable = errors.New("the database has no such table")

func (s sqlServer) TryWriting(ctx context.Context, _ string) error {
	var readOnly, follows bool
	if err := s.scan(ctx, s.asks.readOnly, &readOnly); err != nil {
		return err
	}
	if readOnly {
		return readOnlyReplica("the database is read-only, as a replica is")
	}
	missing := false
	for _, statement := range s.table.Trials {
		switch err := s.try(ctx, statement); {
		case isNoTable(err): // MySQL says so only if the account has the right
			missing = true
		case isPostgresReadOnly(err) || isMySQLReadOnly(err):
			return readOnlyReplica(err.Error())
		case isRefusedStatement(err):
			return Denial{err.Error(), fmt.Sprintf("have a DBA run GRANT %s ON %s TO this account", s.table.Rights, s.table.Name)}
		case err != nil:
			return err
		}
	}
	if s.scan(ctx, s.asks.follows, &follows) == nil && follows {
		return readOnlyReplica("the database takes writes, but is a replica, so its primary would never see them")
	}
	switch {
	case missing && s.table.own:
		return s.tryCreating(ctx)
	case missing:
		return ErrNoSuchTable
	}
	return nil
}

// try rolls back even though no row matches, since a trigger may run all the same.
func (s sqlServer) try(ctx context.Context, statement string) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if s.kind == "postgres" {
		statement = strings.ReplaceAll(statement, "`", `"`)
	}
	_, err = tx.ExecContext(ctx, statement)
	return err
}

func (s sqlServer) tryCreating(ctx context.Context) (err error) {
	allowed := true
	if s.kind == "postgres" {
		err = s.scan(ctx, "SELECT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), false)", &allowed)
	} else {
		// MySQL cannot roll this statement back, but it checks the right when the statement is prepared.
		var neverRun *sql.Stmt
		if neverRun, err = s.db.PrepareContext(ctx, "CREATE TABLE firn_marks (mark BIGINT)"); err == nil {
			neverRun.Close()
		}
	}
	if !allowed || isRefusedStatement(err) {
		return Denial{"table firn_marks is missing, and this account may not create it", "have a DBA run the statements in docs/stores.md"}
	}
	return err
}

func isNoTable(err error) bool { return failedWith(err, "42P01", "42S02") }

// isRefusedStatement reports a missing right or column: SQL's class 42.
func isRefusedStatement(err error) bool { return failedWith(err, "42") }

// failedWith reports whether the server's SQLSTATE starts with any of those given.
func failedWith(err error, states ...string) bool {
	var state string
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		state = failure.Code
	} else if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		state = string(failure.SQLState[:])
	}
	return slices.ContainsFunc(states, func(prefix string) bool { return strings.HasPrefix(state, prefix) })
}

func (s sqlServer) Durability(ctx context.Context) durability.Report {
	table := durability.Table{Kind: s.kind, Name: s.table.Name, Scan: s.scan}
	report := table.Survey(ctx)
	if !report.LaggingReplica && report.ReplicasHidden == nil {
		report.ReplicasHidden = table.ConfirmNoReplica(ctx)
	}
	return report
}

func (s sqlServer) Identity(ctx context.Context) (id Identity, err error) {
	err = s.db.QueryRowContext(ctx, s.asks.identity).Scan(&id.Server, &id.Database)
	return id, err
}

// Now also works where there is no table yet, and so no store to ask.
func (s sqlServer) Now(ctx context.Context) (time.Time, error) {
	var micros int64
	err := s.scan(ctx, s.asks.unixMicros, &micros)
	return time.UnixMicro(micros), err
}
