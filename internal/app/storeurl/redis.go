package storeurl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/firn/firn/store/redisstore"
)

const allowLostWrites = "allow-lost-writes"

// redisTuningParams tune redis-py, go-redis, ioredis, Lettuce and the like, and mean nothing to Firn.
var redisTuningParams = strings.Fields(`
	client_name decode_responses encoding health_check_interval max_connections protocol retry_on_timeout
	socket_connect_timeout socket_keepalive socket_timeout timeout
	conn_max_idle_time conn_max_lifetime dial_timeout max_active_conns max_idle_conns max_redirects max_retries max_retry_backoff
	min_idle_conns min_retry_backoff pool_fifo pool_size pool_timeout read_timeout write_timeout
	commandTimeout connectionName connectTimeout enableOfflineQueue enableReadyCheck family keepAlive lazyConnect maxRetriesPerRequest
	libraryName libraryVersion persistent read_write_timeout reconnect_attempts`)

// silenceRedis stops the driver's one global logger from repeating on standard
// error the failures that it returns.
var silenceRedis = sync.OnceFunc(logging.Disable)

func openRedis(ctx context.Context, loc *location, opts Options) (*Conn, error) {
	allowed, err := loc.params.takeBool(allowLostWrites)
	if err != nil {
		return nil, err
	}
	options := []redisstore.Option{redisstore.WithLogger(opts.Logger)}
	if allowed {
		options = append(options, redisstore.AllowLostWrites())
	}
	if opts.Mirrored {
		options = append(options, redisstore.Mirrored())
	}
	config, err := redisConfig(loc)
	if err != nil {
		return nil, err
	}
	if err := reachAny(ctx, config.Addrs, config.TLSConfig); err != nil {
		return nil, err
	}
	silenceRedis()
	client := redis.NewUniversalClient(config)
	st, err := redisstore.New(ctx, client, options...)
	if errors.Is(err, redisstore.ErrNotDurable) {
		err = fmt.Errorf("%w; or, to accept that IDs can repeat if it does, add ?%s=true to the URL", err, allowLostWrites)
	}
	volatile := false
	if err == nil && (allowed || opts.Mirrored) {
		volatile, err = isVolatile(ctx, client)
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return &Conn{Store: st, Volatile: volatile, redis: client, close: client.Close}, nil
}

// isVolatile reports whether the Redis would be refused as a store on its own.
func isVolatile(ctx context.Context, client redis.UniversalClient) (bool, error) {
	_, err := redisstore.New(ctx, client, redisstore.WithLogger(slog.New(slog.DiscardHandler)))
	if errors.Is(err, redisstore.ErrNotDurable) {
		return true, nil
	}
	return false, err
}

func redisConfig(loc *location) (*redis.UniversalOptions, error) {
	config := &redis.UniversalOptions{
		Username:         loc.user,
		Password:         loc.password,
		MasterName:       loc.params.take("sentinel", "master_name", "sentinelMasterId"),
		SentinelPassword: loc.params.take("sentinel-password"),

		// Each greeting that Firn has no use for would cost a new connection one more round trip.
		Protocol:        2,
		DisableIdentity: true,

		ContextTimeoutEnabled: true,
		DialTimeout:           connectTimeout,
		ReadTimeout:           connectTimeout,
		PoolSize:              poolSize,
		MaxActiveConns:        poolSize,
		PipelinePoolSize:      -1, // no second pool
	}
	if loc.password == "" { // as redis-cli reads redis://PASSWORD@HOST
		config.Username, config.Password = "", loc.user
	}
	port, mode := "6379", tlsOff
	if config.MasterName != "" {
		port = "26379"
	}
	if loc.scheme == "rediss" || loc.scheme == "valkeys" {
		mode = tlsVerified
	}
	var err error
	if config.Addrs, config.TLSConfig, err = loc.endpoints(port, mode); err != nil {
		return nil, err
	}
	if config.IsClusterMode, err = loc.params.takeBool("cluster"); err != nil {
		return nil, err
	}
	database := loc.params.take("db", "database")
	if database != "" && loc.path != "" && database != loc.path {
		return nil, invalid("the path and parameter db name different databases; remove one")
	}
	loc.params.take(redisTuningParams...)
	if config.DB, err = strconv.Atoi(cmp.Or(loc.path, database, "0")); err != nil || config.DB < 0 {
		return nil, invalid("the path must be a database number, as in redis://HOST/0")
	}
	switch {
	case len(config.Addrs) > 1 && config.MasterName == "" && !config.IsClusterMode:
		return nil, invalid("with several hosts, add ?sentinel=MASTER_NAME or ?cluster=true")
	case config.IsClusterMode && (config.DB != 0 || config.MasterName != ""):
		return nil, invalid("cluster=true goes with neither a database number nor sentinel")
	}
	return config, loc.params.refuseRest(tlsParams + ", sentinel, sentinel-password, cluster and " + allowLostWrites)
}
