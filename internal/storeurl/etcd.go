package storeurl

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/firn/firn/store/etcdstore"
)

func openEtcd(ctx context.Context, loc *location) (*Conn, error) {
	addrs, tlsConfig, err := loc.endpoints("2379", tlsOff)
	if err != nil {
		return nil, err
	}
	if err := loc.params.refuseRest(tlsParams); err != nil {
		return nil, err
	}
	if err := reachAny(ctx, addrs, tlsConfig); err != nil {
		return nil, err
	}
	// The client lives as long as its context, so ctx may end it only during this call.
	lifetime, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	client, err := clientv3.New(clientv3.Config{
		Context:     lifetime,
		Endpoints:   addrs,
		TLS:         tlsConfig,
		Username:    loc.user,
		Password:    loc.password,
		Logger:      zap.NewNop(), // it would repeat, as JSON, each error that it returns
		DialTimeout: connectTimeout,

		DialKeepAliveTime:    10 * time.Second, // the least that gRPC allows
		DialKeepAliveTimeout: 3 * time.Second,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			// By default the pause between attempts grows to two minutes.
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: connectTimeout,
		})},
	})
	if err != nil {
		end()
		return nil, unreachable(err)
	}
	conn := &Conn{close: func() error {
		defer end()
		return client.Close()
	}}
	if conn.Store, err = etcdstore.New(ctx, client, loc.root()); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
