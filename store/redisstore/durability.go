package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/store"
	"github.com/firn/firn/store/internal/backend"
)

// ErrNotDurable reports that Redis is set up to lose acknowledged writes, or
// will not show whether it is.
var ErrNotDurable = errors.New("this Redis may lose acknowledged writes")

var durableSettings = []struct{ name, want string }{
	{"appendonly", "yes"},
	{"appendfsync", "always"},
	{"no-appendfsync-on-rewrite", "no"},
	{"maxmemory-policy", "noeviction"},
}

func (s *Store) checkDurability(ctx context.Context) error {
	// A plain read first tells a wrong password or a server that is loading from a ban on CONFIG.
	if _, err := s.Get(ctx, ""); err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("read %s: %w", hashKey, err)
	}
	weak, err := backend.Await(ctx, s.weakSettings)
	if err == nil && len(weak) > 0 {
		return fmt.Errorf("%w: %w", ErrNotDurable, durability.Cure("set "+strings.Join(weak, ", ")+" in redis.conf"))
	}
	return err
}

func (s *Store) weakSettings(ctx context.Context) ([]string, error) {
	server, err := s.primary(ctx)
	if err != nil {
		return nil, err
	}
	together := server.Pipeline() // one round trip, so that a distant server answers in time
	replies := make([]*redis.MapStringStringCmd, len(durableSettings))
	for i, setting := range durableSettings {
		replies[i] = together.ConfigGet(ctx, setting.name)
	}
	_, _ = together.Exec(ctx) // each reply has its own error
	var weak []string
	for i, setting := range durableSettings {
		shown, err := replies[i].Result()
		var refusal redis.Error
		if errors.As(err, &refusal) {
			return nil, fmt.Errorf("%w: its settings cannot be checked, since it refuses CONFIG GET (%s)", ErrNotDurable, strings.TrimSpace(refusal.Error()))
		}
		if err != nil {
			return nil, err
		}
		if got := shown[setting.name]; got != setting.want {
			weak = append(weak, fmt.Sprintf("%s %s (now %q)", setting.name, setting.want, got))
		}
	}
	return weak, nil
}

// warnOfReplicas warns of any replica, since Redis never waits for one.
func (s *Store) warnOfReplicas(ctx context.Context) {
	info, err := backend.Await(ctx, func(ctx context.Context) (string, error) {
		server, err := s.primary(ctx)
		if err != nil {
			return "", err
		}
		return server.Info(ctx, "replication").Result()
	})
	if err != nil {
		s.log.Logger.DebugContext(ctx, "Redis does not show its replicas", "error", err)
	} else if strings.Contains(info, "\nslave0:") {
		s.log.Replica(ctx, durability.UseMirror)
	}
}

// primary returns the client of the server that holds the hash.
func (s *Store) primary(ctx context.Context) (redis.UniversalClient, error) {
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, hashKey)
	}
	return s.client, nil
}
