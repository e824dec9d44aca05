package sqlstore

import "context"

// A weakness is a setting under which a crash loses commits.
type weakness struct {
	present string // a query that yields true if the setting is weak
	setting string
	fix     string
}

var sqliteWeaknesses = []weakness{
	{"SELECT file = '' FROM pragma_database_list WHERE name = 'main'", "the database is in memory", "use a file"},
	{"SELECT synchronous < 2 FROM pragma_synchronous", "synchronous is below FULL", "set PRAGMA synchronous=FULL on every connection"},
	{"SELECT journal_mode IN ('off', 'memory') FROM pragma_journal_mode", "journal_mode is OFF or MEMORY", "set PRAGMA journal_mode=WAL"},
}

var mysqlWeaknesses = []weakness{
	{"SELECT @@innodb_flush_log_at_trx_commit IN (0, 2)", "innodb_flush_log_at_trx_commit is 0 or 2", "set it to 1"},
	{"SELECT @@log_bin AND @@sync_binlog <> 1", "sync_binlog is not 1", "set it to 1"},
	{"SELECT COUNT(*) > 0 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'firn_marks' AND engine <> 'InnoDB'",
		"firn_marks is not an InnoDB table", "run ALTER TABLE firn_marks ENGINE=InnoDB"},
}

var postgresWeaknesses = []weakness{
	{"SELECT current_setting('fsync') = 'off'", "fsync is off", "set it to on"},
	{"SELECT current_setting('synchronous_commit') = 'off'", "synchronous_commit is off", "set it to on, at least for Firn's role"},
	{"SELECT relpersistence <> 'p' FROM pg_class WHERE oid = 'firn_marks'::regclass",
		"firn_marks is an unlogged table", "run ALTER TABLE firn_marks SET LOGGED"},
}

func (s *Store) warnOfWeakDurability(ctx context.Context) {
	for _, w := range s.dialect.weaknesses {
		var present bool
		if err := s.scan(ctx, w.present, &present); err != nil {
			s.logger.DebugContext(ctx, "the database does not show a durability setting", "query", w.present, "error", err)
		} else if present {
			s.logger.WarnContext(ctx, "a crash of the database can lose commits, and then IDs can repeat", "cause", w.setting, "fix", w.fix)
		}
	}
}
