// Package stores turns a process's settings into open stores, and those into
// generators. Every command and the server get theirs here.
package stores

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/ledger"
)

// A Set holds the stores of one process.
type Set struct {
	Config *config.Config
	Logger *slog.Logger

	Main        Home           // --store, with its mirror
	OldMachines leaseopt.Guard // keeps clear of another system's machine numbers

	// Keys are in Main, unless one of these is open.
	KeyStore Home          // --segment-store
	KeyTable ledger.Ledger // another system's table

	tableName    string
	holdsWorkers bool   // so a store with just the space's keys will not do as Main
	initializes  bool   // so a new space is no surprise
	stopOpening  func() // nil unless the keys were left for later
	conns        []openConn

	membersOnce sync.Once
	members     members
	spaceName   atomic.Pointer[string]
}

// An Intent says what a command may do to a store that has not been set up.
type Intent int

// The intents. Under the first two, an empty store stands in for one that is absent.
const (
	Look   Intent = iota // writes nothing
	Change               // writes only to a space that exists
	Create
)

// New returns a Set with nothing open yet. Its caller closes it.
func New(cfg *config.Config, logger *slog.Logger) *Set { return &Set{Config: cfg, Logger: logger} }

// OpenAll opens the stores for each kind of ID that is switched on. Snowflake IDs
// do not wait for a place of keys that is down: that is opened once it answers.
func (s *Set) OpenAll(ctx context.Context) error {
	if s.Config.Issues(config.Snowflake) {
		if err := s.OpenWorkers(ctx, Create); err != nil {
			return err
		}
	}
	if !s.Config.Issues(config.Segment) {
		return nil
	}
	err := s.OpenKeys(ctx, Create)
	if s.holdsWorkers && s.keysAreApart() && isDown(err) && ctx.Err() == nil {
		s.openKeysLater(err)
		return nil
	}
	return err
}

// OpenWorkers opens Main and OldMachines.
func (s *Set) OpenWorkers(ctx context.Context, intent Intent) error {
	if !s.Config.Issues(config.Snowflake) {
		return s.Config.Refuse("only", "snowflake IDs are switched off")
	}
	s.holdsWorkers = true
	if err := s.openMain(ctx, intent); err != nil {
		return err
	}
	return s.openOldMachines(ctx)
}

func (s *Set) openMain(ctx context.Context, intent Intent) (err error) {
	if s.Main.Store != nil {
		return nil
	}
	sources, err := s.mainSources()
	if err == nil {
		s.Main, err = s.openHome(ctx, intent, sources)
	}
	return err
}

// OpenKeys opens the place where segment keys are.
func (s *Set) OpenKeys(ctx context.Context, intent Intent) (err error) {
	cfg := s.Config
	switch {
	case !cfg.Issues(config.Segment):
		return cfg.Refuse("only", "segment IDs are switched off")
	case cfg.SegmentTable != "":
		err = s.openKeyTable(ctx, intent)
	case s.keysAreApart():
		if s.KeyStore, err = s.openHome(ctx, intent, []source{{"segment-store", cfg.SegmentStore}}); err == nil {
			err = s.openMainBesideKeys(ctx, intent)
		}
	default:
		err = s.openMain(ctx, intent)
	}
	if err != nil {
		return err
	}
	if cfg.Mirror != "" && s.keysAreApart() {
		s.Logger.Warn("the mirror covers only the store, so keys can still repeat if the place where they are loses writes", "keys", s.KeysName())
	}
	s.warnOfOtherKeyPlace(ctx)
	return nil
}

func (s *Set) keysAreApart() bool {
	return s.Config.SegmentTable != "" || s.Config.SegmentStore != "" && s.Config.SegmentStore != s.Config.Store
}

// openMainBesideKeys opens the store that says where the space's keys are. Keys do not depend on it.
func (s *Set) openMainBesideKeys(ctx context.Context, intent Intent) error {
	cfg := s.Config
	if cfg.Store == "" {
		return nil
	}
	if s.tableIsInMain() {
		intent = min(intent, Change) // the database is the other system's
	}
	err := s.openMain(ctx, intent)
	if err == nil || cfg.Space != "" && (cfg.SegmentTable != "" || isRefusal(err)) {
		return err
	}
	s.Logger.Info("cannot ask the store where other processes keep the keys", "cause", err)
	return nil
}

func (s *Set) tableIsInMain() bool {
	cfg := s.Config
	return cfg.SegmentTable != "" && (cfg.SegmentStore == "" || cfg.SegmentStore == cfg.Store)
}

// tableSource returns the database of --segment-table.
func (s *Set) tableSource() (source, error) {
	cfg := s.Config
	from := source{"segment-store", cfg.SegmentStore}
	switch {
	case from.url == "" && cfg.Store == "":
		return from, cfg.Refuse("segment-table", "name the database that holds the table, with --store or --segment-store")
	case from.url == "":
		from = source{"store", cfg.Store}
	case cfg.Space != "" && cfg.Store == "" && s.Main.Store == nil:
		return from, cfg.Refuse("space", "another system's table does not say which space it is of: name the space's store too, with --store")
	}
	return from, nil
}

func (s *Set) openKeyTable(ctx context.Context, intent Intent) error {
	cfg := s.Config
	from, err := s.tableSource()
	if err != nil {
		return err
	}
	if err := s.openMainBesideKeys(ctx, intent); err != nil {
		return err
	}
	conn, err := s.openDatabase(ctx, from)
	if err != nil {
		return err
	}
	if s.KeyTable, err = compat.SegmentTable(conn.DB, conn.Kind, cfg.SegmentTable, s.Logger); err != nil {
		return cfg.Blame(err, "segment-table")
	}
	s.tableName = describeTable(cfg.SegmentTable, conn.String())
	compat.WarnOfLostWrites(ctx, conn.DB, conn.Kind, cfg.SegmentTable, s.Logger)
	return nil
}

func describeTable(table, database string) string { return "table " + table + " of " + database }

// KeysHome returns the store whose records are the keys. It is not open if they are in a table.
func (s *Set) KeysHome() Home {
	if s.keysAreApart() {
		return s.KeyStore
	}
	return s.Main
}

// KeysName says where the keys are, without credentials.
func (s *Set) KeysName() string {
	if s.KeyTable != nil {
		return s.tableName
	}
	return "store " + s.KeysHome().Name
}

func (s *Set) openOldMachines(ctx context.Context) error {
	from := source{"old-machines", s.Config.OldMachines}
	if from.url == "" {
		return nil
	}
	conn, err := s.openDatabase(ctx, from)
	if err != nil {
		return err
	}
	return s.UseOldMachines(conn)
}

// UseOldMachines sets OldMachines to the registry in conn.
func (s *Set) UseOldMachines(conn *storeurl.Conn) error {
	switch {
	case conn.ZK != nil:
		s.OldMachines = compat.ZooKeeperMachines(conn.ZK, s.Config.OldMachinesPath, s.Logger)
	case conn.Kind == "mysql":
		s.OldMachines = compat.MySQLMachines(conn.DB, s.Logger)
	default:
		return s.Config.Refuse("old-machines", "old servers keep their machine numbers in MySQL or ZooKeeper: want a mysql:// or zk:// URL")
	}
	return nil
}
