package stores

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/storeurl"
)

// A source is a URL, with the setting that gave it.
type source struct{ setting, url string }

type openConn struct {
	*storeurl.Conn
	url string
}

// mainSources returns the store, or the default file, and then its mirror if there is one.
func (s *Set) mainSources() ([]source, error) {
	sources := []source{{"store", s.Config.Store}}
	if s.Config.Store == "" {
		path, err := defaultFile()
		if err != nil {
			return nil, err
		}
		sources[0].url = "sqlite:" + path
	}
	if s.Config.Mirror == "" {
		return sources, nil
	}
	if storeurl.SameStore(sources[0].url, s.Config.Mirror) {
		return nil, s.Config.Refuse("mirror", "the mirror and the store are one and the same; name a second, independent store")
	}
	return append(sources, source{"mirror", s.Config.Mirror}), nil
}

// openStore connects to a store of Firn's own records.
func (s *Set) openStore(ctx context.Context, from source, opts storeurl.Options) (*storeurl.Conn, error) {
	for _, conn := range s.conns {
		if conn.url == from.url && conn.Store != nil {
			return conn.Conn, nil
		}
	}
	opts.Logger = s.Logger
	conn, err := storeurl.OpenWith(ctx, from.url, opts)
	return s.keep(from, conn, err)
}

var zooKeeperURL = regexp.MustCompile(`^(?i)(zk|zookeeper):`)

// openDatabase connects to another system's database, and creates nothing in it.
func (s *Set) openDatabase(ctx context.Context, from source) (*storeurl.Conn, error) {
	if i := slices.IndexFunc(s.conns, func(conn openConn) bool { return conn.url == from.url }); i >= 0 {
		return s.conns[i].Conn, nil
	}
	if zooKeeperURL.MatchString(from.url) {
		return s.openStore(ctx, from, storeurl.Options{}) // the only way to reach ZooKeeper
	}
	conn, err := storeurl.OpenDB(ctx, from.url)
	return s.keep(from, conn, err)
}

// keep notes a connection, so that each URL is opened once.
func (s *Set) keep(from source, conn *storeurl.Conn, err error) (*storeurl.Conn, error) {
	if errors.Is(err, firn.ErrInvalid) {
		err = s.Config.Blame(err, from.setting)
	}
	if err != nil {
		return nil, err
	}
	s.Logger.Info("opened", from.setting, conn.String(), "namespace", s.Config.Namespace)
	s.conns = append(s.conns, openConn{conn, from.url})
	return conn, nil
}

// Close closes every connection.
func (s *Set) Close() {
	if s.stopOpening != nil {
		s.stopOpening()
	}
	for _, conn := range s.conns {
		conn.Close()
	}
}
