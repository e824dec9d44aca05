package storeurl

import (
	"context"
	"errors"
	"log/slog"
)

func openZooKeeper(context.Context, *location, *slog.Logger) (*Conn, error) {
	return nil, errors.ErrUnsupported
}

func openEtcd(context.Context, *location) (*Conn, error) { return nil, errors.ErrUnsupported }

func openRedis(context.Context, *location, *slog.Logger) (*Conn, error) {
	return nil, errors.ErrUnsupported
}
