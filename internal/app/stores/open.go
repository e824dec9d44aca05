// Package stores turns a process's settings into open stores, and those into
// generators. Every command and the server get theirs here.
package stores

import (
	"context"
	"errors"
	"log/slog"
	"regexp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/leaseopt"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/store"
)

// A Set holds the stores of one process. Those that it has not opened are nil.
type Set struct {
	Config *config.Config
	Logger *slog.Logger

	Workers     store.Store
	OldMachines leaseopt.Guard // keeps clear of another system's machine numbers

	Keys     store.Store   // nil if KeyTable is not
	KeyTable ledger.Ledger // another system's table of keys

	conns []openConn
}

type openConn struct {
	*storeurl.Conn
	url string
}

// New returns a Set with nothing open yet. Its caller closes it.
func New(cfg *config.Config, logger *slog.Logger) *Set { return &Set{Config: cfg, Logger: logger} }

// OpenAll opens the stores for each kind of ID that is switched on.
func (s *Set) OpenAll(ctx context.Context) error {
	if s.Config.Issues(config.Snowflake) {
		if err := s.OpenWorkers(ctx); err != nil {
			return err
		}
	}
	if s.Config.Issues(config.Segment) {
		return s.OpenKeys(ctx)
	}
	return nil
}

// OpenWorkers sets Workers and OldMachines.
func (s *Set) OpenWorkers(ctx context.Context) error { return s.openWorkers(ctx, storeurl.Options{}) }

// OpenWorkersIfUsed is OpenWorkers for a command that must create nothing. An
// empty store stands in for one that is not set up yet, and then used is false.
func (s *Set) OpenWorkersIfUsed(ctx context.Context) (used bool, err error) {
	if err = s.openWorkers(ctx, storeurl.Options{MustExist: true}); errors.Is(err, storeurl.ErrAbsent) {
		s.Workers = new(store.Memory)
		return false, nil
	}
	return err == nil, err
}

func (s *Set) openWorkers(ctx context.Context, opts storeurl.Options) error {
	if !s.Config.Issues(config.Snowflake) {
		return s.Config.Refuse("only", "snowflake IDs are switched off")
	}
	conn, err := s.openStore(ctx, "store", s.Config.Store, opts)
	if err != nil {
		return err
	}
	s.Workers = conn.Store
	return s.openOldMachines(ctx)
}

// OpenKeys sets Keys or KeyTable.
func (s *Set) OpenKeys(ctx context.Context) error {
	if !s.Config.Issues(config.Segment) {
		return s.Config.Refuse("only", "segment IDs are switched off")
	}
	setting, url := "segment-store", s.Config.SegmentStore
	if url == "" {
		setting, url = "store", s.Config.Store
	}
	if s.Config.SegmentTable != "" {
		return s.openKeyTable(ctx, setting, url)
	}
	conn, err := s.openStore(ctx, setting, url, storeurl.Options{})
	if err != nil {
		return err
	}
	s.Keys = conn.Store
	return nil
}

func (s *Set) openKeyTable(ctx context.Context, setting, url string) error {
	if url == "" {
		return s.Config.Refuse("segment-table", "name the database that holds the table, with --store or --segment-store")
	}
	conn, err := s.openDatabase(ctx, setting, url)
	if err != nil {
		return err
	}
	if s.KeyTable, err = compat.SegmentTable(conn.DB, conn.Kind, s.Config.SegmentTable, s.Logger); err != nil {
		return s.Config.Blame(err, "segment-table")
	}
	compat.WarnOfLostWrites(ctx, conn.DB, conn.Kind, s.Config.SegmentTable, s.Logger)
	return nil
}

var zooKeeperURL = regexp.MustCompile(`^(?i)(zk|zookeeper):`)

func (s *Set) openOldMachines(ctx context.Context) error {
	const setting = "old-machines"
	url := s.Config.OldMachines
	if url == "" {
		return nil
	}
	if zooKeeperURL.MatchString(url) {
		conn, err := s.openStore(ctx, setting, url, storeurl.Options{}) // the only way to reach ZooKeeper
		if err == nil {
			s.OldMachines = compat.ZooKeeperMachines(conn.ZK)
		}
		return err
	}
	conn, err := s.openDatabase(ctx, setting, url)
	if err != nil {
		return err
	}
	if conn.Kind != "mysql" {
		return s.Config.Refuse(setting, "old servers keep their machine numbers in MySQL or ZooKeeper: want a mysql:// or zk:// URL")
	}
	s.OldMachines = compat.MySQLMachines(conn.DB, s.Logger)
	return nil
}

// openStore connects to a store of Firn's own records, or to the default file if url is empty.
func (s *Set) openStore(ctx context.Context, setting, url string, opts storeurl.Options) (*storeurl.Conn, error) {
	if url == "" {
		path, err := defaultFile()
		if err != nil {
			return nil, err
		}
		url = "sqlite:" + path
	}
	for _, conn := range s.conns {
		if conn.url == url && conn.Store != nil {
			return conn.Conn, nil
		}
	}
	opts.Logger = s.Logger
	conn, err := storeurl.OpenWith(ctx, url, opts)
	return s.keep(setting, url, conn, err)
}

// openDatabase connects to another system's database, and creates nothing in it.
func (s *Set) openDatabase(ctx context.Context, setting, url string) (*storeurl.Conn, error) {
	for _, conn := range s.conns {
		if conn.url == url {
			return conn.Conn, nil
		}
	}
	conn, err := storeurl.OpenDB(ctx, url)
	return s.keep(setting, url, conn, err)
}

// keep notes a connection that the named setting asked for, so that each URL is opened once.
func (s *Set) keep(setting, url string, conn *storeurl.Conn, err error) (*storeurl.Conn, error) {
	if errors.Is(err, firn.ErrInvalid) {
		err = s.Config.Blame(err, setting)
	}
	if err != nil {
		return nil, err
	}
	s.Logger.Info("opened", setting, conn.String(), "namespace", s.Config.Namespace)
	s.conns = append(s.conns, openConn{conn, url})
	return conn, nil
}

// String names the store that was opened first, without its credentials.
func (s *Set) String() string { return s.conns[0].String() }

// Close closes every connection.
func (s *Set) Close() {
	for _, conn := range s.conns {
		conn.Close()
	}
}
