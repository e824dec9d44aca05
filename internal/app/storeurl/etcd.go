package storeurl

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/metadata"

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
	options := []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
		// By default the delay between attempts grows to two minutes.
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
		MinConnectTimeout: connectTimeout,
	})}
	if loc.user != "" {
		login := &etcdLogin{user: loc.user, password: loc.password}
		options = append(options, grpc.WithChainUnaryInterceptor(login.intercept))
	}
	client, err := clientv3.New(clientv3.Config{
		Endpoints:   addrs,
		TLS:         tlsConfig,
		Logger:      zap.NewNop(), // it would repeat, as JSON, each error that it returns
		DialOptions: options,

		DialKeepAliveTime:    10 * time.Second, // the least that gRPC allows
		DialKeepAliveTimeout: 3 * time.Second,
	})
	if err != nil {
		return nil, unreachable(err)
	}
	st, err := etcdstore.New(ctx, client, loc.root())
	if err != nil {
		client.Close()
		return nil, err
	}
	return &Conn{Store: st, etcd: client, close: client.Close}, nil
}

// An etcdLogin puts a token on each call, and gets a new one when it is refused.
// The client's own login sends the refused token along when it asks for the next,
// and etcd 3.4 then refuses that request too, for good.
type etcdLogin struct {
	user, password string
	token          atomic.Pointer[string]
}

func (l *etcdLogin) intercept(ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	invokeWith := func(token string) error {
		return invoke(metadata.AppendToOutgoingContext(ctx, rpctypes.TokenFieldNameGRPC, token), method, request, reply, conn, options...)
	}
	if token := l.token.Load(); token != nil {
		err := invokeWith(*token)
		if cause := rpctypes.Error(err); !errors.Is(cause, rpctypes.ErrInvalidAuthToken) && !errors.Is(cause, rpctypes.ErrAuthOldRevision) {
			return err
		}
	}
	var granted etcdserverpb.AuthenticateResponse
	err := invoke(ctx, "/etcdserverpb.Auth/Authenticate", &etcdserverpb.AuthenticateRequest{Name: l.user, Password: l.password}, &granted, conn, options...)
	if errors.Is(rpctypes.Error(err), rpctypes.ErrAuthNotEnabled) {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	if err != nil {
		return err
	}
	l.token.Store(&granted.Token)
	return invokeWith(granted.Token)
}
