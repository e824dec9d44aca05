package storeurl

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/store"
)

// stockClusterID is shared by every etcd that was started with no settings.
const stockClusterID = 0xcdf818194e3a8c32

func visitEtcd(ctx context.Context, loc *location) (*Visit, error) {
	conn, err := openEtcd(ctx, loc)
	if err != nil {
		return nil, err
	}
	return &Visit{Conn: conn, Examiner: etcdCluster{conn.etcd, conn.Store, loc.root()}}, nil
}

type etcdCluster struct {
	client *clientv3.Client
	store  store.Store
	root   string
}

// TryWriting writes over a version that no record has. etcd checks the rights and its quota before that condition.
func (c etcdCluster) TryWriting(ctx context.Context, record string) error {
	switch _, err := c.store.Put(ctx, store.Record{Name: record, Version: math.MaxInt64}); {
	case errors.Is(err, store.ErrConflict):
		return nil
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return Denial{err.Error(), "run etcdctl role grant-permission ROLE --prefix readwrite " + c.root + "/ for a role of this user"}
	case errors.Is(err, rpctypes.ErrNoSpace):
		return Denial{err.Error(), "compact and defragment etcd, run etcdctl alarm disarm, and start it with --auto-compaction-retention=1h"}
	default:
		return err
	}
}

func (etcdCluster) Durability(context.Context) durability.Report {
	return durability.Report{SettingsHidden: errors.New("etcd does not show clients whether it runs with --unsafe-no-fsync")}
}

func (c etcdCluster) Identity(ctx context.Context) (Identity, error) {
	reply, err := c.client.Get(ctx, c.root+"/marks/", clientv3.WithCountOnly())
	if err != nil {
		return Identity{}, err
	}
	if reply.Header.ClusterId == stockClusterID {
		return Identity{}, errors.New("etcd at " + strings.Join(c.client.Endpoints(), ",") + " has the cluster ID that every etcd has by default")
	}
	return Identity{strconv.FormatUint(reply.Header.ClusterId, 16), c.root}, nil
}
