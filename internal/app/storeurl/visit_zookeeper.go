package storeurl

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"

	"github.com/go-zookeeper/zk"

	"github.com/firn/firn/internal/durability"
)

func visitZooKeeper(ctx context.Context, loc *location, opts Options) (*Visit, error) {
	conn, err := openZooKeeper(ctx, loc, opts)
	if err != nil {
		return nil, err
	}
	return &Visit{Conn: conn, Examiner: zkEnsemble{conn.ZK, path.Clean(loc.root())}}, nil
}

type zkEnsemble struct {
	client *zk.Conn
	root   string
}

func (e zkEnsemble) TryWriting(ctx context.Context, record string) error {
	defer context.AfterFunc(ctx, e.client.Close)() // the only way to interrupt the driver
	marks := path.Join(e.root, "marks")
	// The last is never there, and so stands for any new record.
	for _, node := range []string{path.Join(e.root, "clock"), marks + "/" + url.PathEscape(record), marks + "/%"} {
		if err := e.tryNode(node); errors.Is(err, zk.ErrNoAuth) {
			return Denial{
				fmt.Sprintf("this user and password may not create or change the nodes under %s", e.root),
				`follow "Adding or changing credentials" in docs/stores.md`,
			}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// tryNode sets a node, or creates the first missing one on its path, in a transaction whose second step always fails.
func (e zkEnsemble) tryNode(node string) error {
	const noSuchVersion = -2
	var step any = &zk.SetDataRequest{Path: node, Version: -1}
	for {
		exists, _, err := e.client.Exists(node)
		if err != nil {
			return err
		}
		if exists {
			break
		}
		step, node = &zk.CreateRequest{Path: node, Acl: zk.WorldACL(zk.PermAll)}, path.Dir(node)
	}
	results, err := e.client.Multi(step, &zk.CheckVersionRequest{Path: node, Version: noSuchVersion})
	if len(results) == 0 {
		return err
	}
	if errors.Is(results[0].Error, zk.ErrNodeExists) { // a server was quicker, and the right is checked first
		return nil
	}
	return results[0].Error
}

func (zkEnsemble) Durability(context.Context) durability.Report {
	return durability.Report{SettingsHidden: errors.New("ZooKeeper does not show clients whether forceSync is on")}
}

// Identity goes by an ensemble's list of members. A lone server has none, but begins its session IDs with the time of its start.
func (e zkEnsemble) Identity(ctx context.Context) (Identity, error) {
	const counterBits = 16
	defer context.AfterFunc(ctx, e.client.Close)()
	members, _, err := e.client.Get("/zookeeper/config")
	if err != nil {
		return Identity{}, err
	}
	if len(members) == 0 {
		return Identity{fmt.Sprint(e.client.SessionID() >> counterBits), e.root}, nil
	}
	// Two sites may give their members the same names, but hardly the same history.
	_, top, err := e.client.Exists("/")
	if err != nil {
		return Identity{}, err
	}
	return Identity{fmt.Sprintf("%s %d", members, top.Pzxid), e.root}, nil
}
