package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// identify asks the database what it is, since a driver may be wrapped beyond recognition.
func (s *Store) identify(ctx context.Context) error {
	var version string
	err := s.call(ctx, func(ctx context.Context, conn *sql.Conn) (err error) {
		if version, err = s.readVersion(ctx, conn); err == nil && s.dialect == mysql {
			s.commit = chooseCommit(ctx, conn)
		}
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("reach the database: %w", err)
	case s.dialect == nil:
		return fmt.Errorf("the database is %.60q; Firn needs SQLite, MySQL, MariaDB or PostgreSQL", version)
	}
	s.pool.server = s.dialect != sqlite
	return s.checkVersion(ctx, strings.TrimPrefix(version, "PostgreSQL "))
}

// readVersion also sets the dialect, if it is a known one, and the query options.
func (s *Store) readVersion(ctx context.Context, conn *sql.Conn) (version string, err error) {
	s.pool.queryOptions = pgxOptions(conn)
	err = conn.QueryRowContext(ctx, "SELECT version()", s.pool.queryOptions...).Scan(&version)
	if err != nil && s.pool.queryOptions != nil && ctx.Err() == nil {
		// Not every wrapper of pgx passes its options on.
		if conn.QueryRowContext(ctx, "SELECT version()").Scan(&version) == nil {
			s.pool.queryOptions, err = nil, nil
		}
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "no such function"):
		s.dialect = sqlite
		err = conn.QueryRowContext(ctx, "SELECT sqlite_version()").Scan(&version)
	case strings.HasPrefix(version, "PostgreSQL"):
		s.dialect = postgres
	case strings.IndexAny(version, "0123456789") == 0:
		s.dialect = mysql
	}
	return version, err
}

// chooseCommit returns the form of COMMIT that overrides completion_type, which
// any session can set. Vitess parses only the plain one, and never chains.
func chooseCommit(ctx context.Context, conn *sql.Conn) string {
	const explicit = "COMMIT AND NO CHAIN NO RELEASE"
	if _, err := conn.ExecContext(ctx, explicit); err != nil {
		return "COMMIT"
	}
	return explicit
}

func (s *Store) checkVersion(ctx context.Context, version string) error {
	var major, minor int
	oldest := s.dialect.oldest
	if n, _ := fmt.Sscanf(version, "%d.%d", &major, &minor); n < 2 || slices.Compare([]int{major, minor}, oldest) >= 0 {
		return nil
	}
	err := fmt.Errorf("%s %d.%d is too old; Firn needs %d.%d or later", s.dialect.product, major, minor, oldest[0], oldest[1])
	if s.dialect == mysql { // a proxy may give a version of its own
		s.log.Logger.WarnContext(ctx, "the database may not run Firn's statements", "cause", err)
		return nil
	}
	return err
}
