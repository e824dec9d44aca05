package storeurl_test

import (
	"testing"

	"github.com/firn/firn/internal/testing/testserver"
)

func leaderLoss(kind testserver.Kind) func(*testing.T) {
	return func(t *testing.T) {
		cluster := testserver.StartCluster(t, kind)
		st := open(t, cluster.URL()).Store
		name := write(t, st)
		leader := cluster.Leader(t)
		leader.Kill()
		write(t, st)
		wantKept(t, st, name)
		leader.Restart(t)
	}
}
