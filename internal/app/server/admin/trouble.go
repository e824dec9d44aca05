package admin

import (
	"fmt"

	"github.com/firn/firn/internal/app/server/service"
)

// Trouble returns the worst thing that is wrong with a server, for the dashboards of the others, or "". It does not call the store.
func Trouble(svc *service.Service) string {
	if err := svc.Ready(); err != nil {
		return err.Error()
	}
	health, keys := svc.Health(), sumKeys(svc.KeySummary(), false)
	snowflake, _ := svc.SnowflakeStats()
	switch {
	case health.Loss.Cause != "":
		return "the store has lost writes"
	case health.Refusal != nil:
		return health.Refusal.Error()
	case keys.StoppedCount > 1:
		return fmt.Sprintf("key %q and %d more give no IDs", keys.Stopped[0].Key, keys.StoppedCount-1)
	case keys.StoppedCount == 1:
		return fmt.Sprintf("key %q is %s", keys.Stopped[0].Key, keys.Stopped[0].Cause)
	case health.HalfMirror:
		return "it writes to only one store of the mirror"
	case health.Mirror != nil && health.Mirror.Err != nil:
		return "it cannot bring the mirror up to date"
	case snowflake.ClockAlarm:
		return "its clock has jumped"
	}
	return ""
}
