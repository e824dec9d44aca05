package durability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// A weakness is a setting under which a crash loses commits. In each string, $table stands for the table's name.
type weakness struct {
	present string // a query that yields true if the setting is weak
	setting string
	fix     string
}

var weaknesses = map[string][]weakness{
	"sqlite": {
		{"SELECT file = '' FROM pragma_database_list WHERE name = 'main'", "the database is in memory", "use a file"},
		{"SELECT synchronous < 2 FROM pragma_synchronous", "synchronous is below FULL", "set PRAGMA synchronous=FULL on every connection"},
		{"SELECT journal_mode IN ('off', 'memory') FROM pragma_journal_mode", "journal_mode is OFF or MEMORY", "set PRAGMA journal_mode=DELETE or WAL"},
	},
	"mysql": {
		{"SELECT @@innodb_flush_log_at_trx_commit IN (0, 2)", "innodb_flush_log_at_trx_commit is 0 or 2", "set it to 1"},
		{"SELECT @@log_bin AND @@sync_binlog <> 1", "sync_binlog is not 1", "set it to 1"},
		{"SELECT COUNT(*) > 0 FROM information_schema.tables WHERE table_schema = DATABASE() AND LOWER(table_name) = LOWER('$table') AND engine <> 'InnoDB'",
			"$table is not an InnoDB table", "run ALTER TABLE $table ENGINE=InnoDB"},
	},
	"postgres": {
		{"SELECT current_setting('fsync') = 'off'", "fsync is off", "set it to on"},
		{"SELECT current_setting('synchronous_commit') = 'off'", "synchronous_commit is off", "set it to on, at least for Firn's role"},
		{"SELECT COUNT(*) > 0 FROM pg_class WHERE oid = to_regclass('$table') AND relpersistence <> 'p'",
			"$table is an unlogged table", "run ALTER TABLE $table SET LOGGED"},
	},
}

// hasLaggingReplica holds queries that yield true if a commit need not wait for some replica.
var hasLaggingReplica = map[string]string{
	// Semi-synchronous replicas count too: a timeout or KILL QUERY ends the wait with a success.
	// Without the PROCESS right the list is empty. Only MariaDB, which runs /*M! */, has a count for all to see.
	"mysql": `SELECT EXISTS (SELECT 1 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%')
		/*M! OR (SELECT variable_value > 0 FROM information_schema.global_status WHERE variable_name = 'SLAVES_CONNECTED') */`,

	// An ordinary role sees each standby's name but not its sync_state, so the setting is searched for the name.
	// Backups and logical decoding also appear in the view, and cannot be promoted.
	"postgres": `SELECT COUNT(*) > 0 FROM pg_stat_replication r, lower(current_setting('synchronous_standby_names')) names
		WHERE application_name NOT IN ('pg_basebackup', 'pg_receivewal')
		AND NOT EXISTS (SELECT 1 FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical')
		AND (current_setting('synchronous_commit') IN ('off', 'local') OR COALESCE(sync_state IN ('async', 'potential'),
			strpos(names, '*') = 0 AND lower(application_name) <> ALL (regexp_split_to_array(names, '[\s,()"]+'))))`,
}

// A Table is an SQL table that holds marks.
type Table struct {
	Kind       string // "sqlite", "mysql" or "postgres"
	Name       string // goes into queries as it is
	ReplicaFix string // what to do about a replica that can lag

	// Scan runs a query that yields one value.
	Scan func(ctx context.Context, query string, into any) error
}

// Check logs each way in which the table can lose a commit, as far as the account can see.
func (l Log) Check(ctx context.Context, table Table) {
	report := table.Survey(ctx)
	if err := errors.Join(report.SettingsHidden, report.ReplicasHidden); err != nil {
		l.Logger.DebugContext(ctx, "the database does not show a durability setting", "error", err)
	}
	for _, risk := range report.Risks {
		l.Warn(ctx, "a crash of the database can lose commits, and then IDs can repeat", "cause", risk.Cause, "fix", risk.Fix)
	}
	if report.LaggingReplica {
		l.Replica(ctx, table.ReplicaFix)
	}
}

// Survey finds each way in which the table can lose a commit, as far as the account can see.
func (t Table) Survey(ctx context.Context) (report Report) {
	named := strings.NewReplacer("$table", t.Name).Replace
	for _, w := range weaknesses[t.Kind] {
		var present bool
		if err := t.Scan(ctx, named(w.present), &present); err != nil {
			report.SettingsHidden = cmp.Or(report.SettingsHidden, fmt.Errorf("cannot tell whether %s: %w", named(w.setting), err))
		} else if present {
			report.Risks = append(report.Risks, Risk{Cause: named(w.setting), Fix: named(w.fix)})
		}
	}
	if query, ok := hasLaggingReplica[t.Kind]; ok {
		report.ReplicasHidden = t.Scan(ctx, query, &report.LaggingReplica)
	}
	return report
}

// ConfirmNoReplica follows a Survey that found none. It fails if MySQL hides replicas from the account, which it does silently.
func (t Table) ConfirmNoReplica(ctx context.Context) error {
	if t.Kind != "mysql" {
		return nil
	}
	var certain bool // without a binary log there can be none
	if err := t.Scan(ctx, "SELECT NOT @@log_bin /*M! OR TRUE */", &certain); err != nil || certain {
		return err
	}
	return t.Scan(ctx, "SELECT COUNT(*) > 0 FROM information_schema.innodb_trx", &certain) // needs PROCESS too, and says so
}
