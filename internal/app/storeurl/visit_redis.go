package storeurl

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/store/redisstore"
)

func visitRedis(ctx context.Context, loc *location, opts Options) (*Visit, error) {
	accepted, _ := strconv.ParseBool(loc.params.peek(allowLostWrites)) // openRedis refuses another word
	conn, err := openRedis(ctx, loc, opts)
	if err != nil {
		return nil, err
	}
	if conn.Store, err = redisstore.New(ctx, readOnlyScripts{conn.redis}, redisstore.Mirrored(), redisstore.WithLogger(opts.Logger)); err != nil {
		conn.Close()
		return nil, err
	}
	return &Visit{Conn: conn, Examiner: redisServer{conn.redis, accepted}}, nil
}

// readOnlyScripts keeps a listing from building the index of names. If a script
// is refused for that, or because Redis 6 lacks the commands, the store scans instead.
type readOnlyScripts struct{ redis.UniversalClient }

func (c readOnlyScripts) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return c.EvalRO(ctx, script, keys, args...)
}

func (c readOnlyScripts) EvalSha(ctx context.Context, digest string, keys []string, args ...any) *redis.Cmd {
	return c.EvalShaRO(ctx, digest, keys, args...)
}

type redisServer struct {
	client       redis.UniversalClient
	riskAccepted bool
}

// halfAWrite has a field without a value. Redis objects to that last: after rights, role, memory and disk.
var halfAWrite = redis.NewScript(`return redis.call('HSET', KEYS[1], 'field', 'value', 'field')`)

func (s redisServer) TryWriting(ctx context.Context, _ string) error {
	if role, _ := s.info(ctx, "replication", "role"); role == "slave" {
		return readOnlyReplica("this Redis is a read-only replica, or one whose writes its primary would never see")
	}
	err := halfAWrite.Run(ctx, s.client, []string{names.RedisHash}).Err()
	if _, answered := errors.AsType[redis.Error](err); !answered {
		return err
	}
	text, _, _ := strings.Cut(err.Error(), " script: ")
	switch lower := strings.ToLower(text); {
	case strings.Contains(lower, "wrong number of arguments"):
		return nil
	case strings.Contains(text, "READONLY"):
		return readOnlyReplica("this Redis is a read-only replica")
	case strings.Contains(text, "NOPERM") || strings.Contains(lower, "user executing the script") || strings.Contains(text, "ACL"):
		return Denial{text, "give the account +eval +evalsha +hget +hset +hscan +hlen +time and ~" + names.RedisHash + " with ACL SETUSER"}
	}
	return Denial{"Redis takes no writes: " + text, "remove that cause; Redis's log says more"}
}

func (s redisServer) Durability(ctx context.Context) (report durability.Report) {
	_, err := redisstore.New(ctx, s.client, redisstore.WithLogger(slog.New(slog.DiscardHandler)))
	orAccept := fmt.Sprintf("; or, to accept that IDs can repeat, add ?%s=true to the URL", allowLostWrites)
	if s.riskAccepted {
		orAccept = ""
	}
	switch cure, weak := errors.AsType[durability.Cure](err); {
	case weak:
		report.Risks = []durability.Risk{{Cause: "Redis does not keep every write on disk", Fix: string(cure), Otherwise: orAccept, Tolerable: s.riskAccepted}}
	case errors.Is(err, redisstore.ErrNotDurable): // a server takes hidden settings for weak ones
		report.Risks = []durability.Risk{{
			Cause: "Redis refuses CONFIG GET, so its settings count as unsafe", Fix: "allow CONFIG GET", Otherwise: orAccept, Tolerable: s.riskAccepted,
		}}
	default:
		report.SettingsHidden = err
	}
	replicas, err := s.info(ctx, "replication", "connected_slaves")
	report.LaggingReplica, report.ReplicasHidden = err == nil && replicas != "0", err
	return report
}

func (s redisServer) Identity(ctx context.Context) (id Identity, err error) {
	if single, ok := s.client.(*redis.Client); ok {
		id.Database = strconv.Itoa(single.Options().DB)
	} else {
		id.Database = "0"
	}
	id.Server, err = s.info(ctx, "server", "run_id")
	return id, err
}

func (s redisServer) Now(ctx context.Context) (time.Time, error) { return s.client.Time(ctx).Result() }

// info asks the server that holds the records for one field of INFO.
func (s redisServer) info(ctx context.Context, section, field string) (_ string, err error) {
	server := s.client
	if cluster, ok := server.(*redis.ClusterClient); ok {
		if server, err = cluster.MasterForKey(ctx, names.RedisHash); err != nil {
			return "", err
		}
	}
	text, err := server.Info(ctx, section).Result()
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, field+":"); ok {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("INFO has no field %s", field)
}
