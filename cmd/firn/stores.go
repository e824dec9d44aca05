package main

import (
	"context"
	"errors"
	"log/slog"
	"regexp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/compat"
	"github.com/firn/firn/internal/config"
	"github.com/firn/firn/internal/server/service"
	"github.com/firn/firn/internal/storeurl"
)

// stores opens what a command needs of the configured stores, each URL once.
type stores struct {
	service.Stores
	cfg    *config.Config
	logger *slog.Logger
	conns  []openConn
}

type openConn struct {
	*storeurl.Conn
	url string
}

func newStores(cfg *config.Config, logger *slog.Logger) *stores {
	return &stores{cfg: cfg, logger: logger}
}

// openWorkers sets Workers and OldMachines.
func (s *stores) openWorkers(ctx context.Context) error {
	if !s.cfg.Issues(config.Snowflake) {
		return usageError{s.cfg.Blame(errors.New("snowflake IDs are switched off"), "only")}
	}
	conn, err := s.open(ctx, "store", s.cfg.Store, asStore)
	if err != nil {
		return err
	}
	s.Workers = conn.Store
	return s.openOldMachines(ctx)
}

// openKeys sets Keys or KeyTable. A command that needs both kinds opens the workers first.
func (s *stores) openKeys(ctx context.Context) error {
	if !s.cfg.Issues(config.Segment) {
		return usageError{s.cfg.Blame(errors.New("segment IDs are switched off"), "only")}
	}
	setting, url := "segment-store", s.cfg.SegmentStore
	if url == "" {
		setting, url = "store", s.cfg.Store
	}
	if s.cfg.SegmentTable != "" {
		return s.openKeyTable(ctx, setting, url)
	}
	conn, err := s.open(ctx, setting, url, asStore)
	if err != nil {
		return err
	}
	s.Keys = conn.Store
	return nil
}

func (s *stores) openKeyTable(ctx context.Context, setting, url string) error {
	if url == "" {
		return usageError{s.cfg.Blame(errors.New("name the database that holds the table, with --store or --segment-store"), "segment-table")}
	}
	conn, err := s.open(ctx, setting, url, asIs)
	if err != nil {
		return err
	}
	if s.KeyTable, err = compat.SegmentTable(conn.DB, conn.Kind, s.cfg.SegmentTable); err != nil {
		return s.cfg.Blame(err, "segment-table")
	}
	return nil
}

func (s *stores) openOldMachines(ctx context.Context) error {
	url := s.cfg.OldMachines
	if url == "" {
		return nil
	}
	// Only a store can be opened on ZooKeeper, and only a table is needed on MySQL.
	conn, err := s.open(ctx, "old-machines", url, use(zooKeeperURL.MatchString(url)))
	if err != nil {
		return err
	}
	switch conn.Kind {
	case "mysql":
		s.OldMachines = compat.MySQLMachines(conn.DB)
	case "zk":
		s.OldMachines = compat.ZooKeeperMachines(conn.ZK)
	default:
		return usageError{s.cfg.Blame(errors.New("old servers keep their machine numbers in MySQL or ZooKeeper: want a mysql:// or zk:// URL"), "old-machines")}
	}
	return nil
}

var zooKeeperURL = regexp.MustCompile(`^(?i)(zk|zookeeper):`)

// A use says whether Firn keeps its own records in a database.
type use bool

const (
	asStore use = true
	asIs    use = false // nothing is created in it
)

// open connects to the URL that the named setting gave, or to the default file if it is empty.
func (s *stores) open(ctx context.Context, setting, url string, as use) (_ *storeurl.Conn, err error) {
	if url == "" {
		path, err := config.DefaultStoreFile()
		if err != nil {
			return nil, err
		}
		url = "sqlite:" + path
	}
	for _, open := range s.conns {
		if open.url == url && (as == asIs || open.Store != nil) {
			return open.Conn, nil
		}
	}
	var conn *storeurl.Conn
	if as == asStore {
		conn, err = storeurl.Open(ctx, url, s.logger)
	} else {
		conn, err = storeurl.OpenDB(ctx, url)
	}
	if errors.Is(err, firn.ErrInvalid) {
		err = s.cfg.Blame(err, setting)
	}
	if err != nil {
		return nil, err
	}
	s.logger.Info("opened", setting, conn.String(), "namespace", s.cfg.Namespace)
	s.conns = append(s.conns, openConn{conn, url})
	return conn, nil
}

// Lease claims workers for a command, which has no caller to retry for it.
func (s *stores) Lease(ctx context.Context, cfg *config.Config, logger *slog.Logger) (patientGenerator, error) {
	generator, err := s.Stores.Lease(ctx, cfg, logger)
	return patientGenerator{generator}, err
}

// firstName names the store that was opened first: that of the workers, if they are open.
func (s *stores) firstName() string { return s.conns[0].String() }

func (s *stores) close() {
	for _, conn := range s.conns {
		conn.Close()
	}
}
