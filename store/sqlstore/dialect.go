package sqlstore

// A dialect is what differs between the databases.
type dialect struct {
	kind        string
	product     string
	oldest      []int // the first version that runs these statements
	createTable string
	insert      string // takes mark, version, attrs and name; writes no row if the name exists
	writeEnd    string // ends each statement that writes a row
	unixMicros  string
}

const intoMarks = "INTO firn_marks (mark, version, attrs, name) VALUES (?, ?, ?, ?)"

var sqlite = &dialect{
	kind:    "sqlite",
	product: "SQLite",
	oldest:  []int{3, 24},
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    TEXT    NOT NULL PRIMARY KEY,
  mark    INTEGER NOT NULL,
  version INTEGER NOT NULL,
  attrs   TEXT    NOT NULL
) WITHOUT ROWID`,
	insert: "INSERT " + intoMarks + " ON CONFLICT (name) DO NOTHING",
}

var mysql = &dialect{
	kind:    "mysql",
	product: "MySQL",
	oldest:  []int{5, 6},
	// Even the _bin collations ignore trailing spaces, so the name is bytes.
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    VARBINARY(512) NOT NULL PRIMARY KEY,
  mark    BIGINT NOT NULL,
  version BIGINT NOT NULL,
  attrs   TEXT   NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4`,
	// ON DUPLICATE KEY would count an existing row as written under clientFoundRows.
	insert:     "INSERT IGNORE " + intoMarks,
	unixMicros: "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
}

var postgres = &dialect{
	kind:    "postgres",
	product: "PostgreSQL",
	oldest:  []int{9, 5},
	createTable: `CREATE TABLE IF NOT EXISTS firn_marks (
  name    text COLLATE "C" PRIMARY KEY,
  mark    bigint NOT NULL,
  version bigint NOT NULL,
  attrs   text   NOT NULL
)`,
	insert: "INSERT " + intoMarks + " ON CONFLICT (name) DO NOTHING",
	// A cancelled wait for a standby shows only as a warning, which a role's settings may hide.
	// This setting lasts until the commit is over, so it also holds behind PgBouncer.
	writeEnd:   " RETURNING set_config('client_min_messages', 'warning', true)",
	unixMicros: "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
}
