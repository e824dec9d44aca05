package admin

import (
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/config"
)

type status struct {
	Version       string           `json:"version"`
	Namespace     string           `json:"namespace"`
	Space         string           `json:"space,omitempty"`
	Ready         bool             `json:"ready"`
	Reason        string           `json:"reason,omitempty"`
	Time          string           `json:"time"`
	UptimeSeconds float64          `json:"uptime_seconds"`
	Layout        layout           `json:"layout"`
	Snowflake     *snowflakeStatus `json:"snowflake,omitempty"`
	Segment       *segmentStatus   `json:"segment,omitempty"`
	Stores        []storeStatus    `json:"stores"`
	SignError     string           `json:"sign_error,omitempty"`
	ReadOnly      bool             `json:"read_only,omitempty"`
	spaceHealth
}

type snowflakeStatus struct {
	Issued           uint64  `json:"issued,string"`
	Workers          []int64 `json:"workers"`
	RunwaySeconds    float64 `json:"runway_seconds"`
	ClockLeadSeconds float64 `json:"clock_lead_seconds"`
	ClockSteps       uint64  `json:"clock_steps"`
	ClockAlarm       bool    `json:"clock_alarm"`
	LeasesLost       uint64  `json:"leases_lost"`
}

// status gives the stores only a moment, so it answers at once in an outage.
func (a *admin) status(ctx *fasthttp.RequestCtx) (any, error) {
	trouble := a.Service.Ready()
	reply := status{
		Version: a.Version, Namespace: a.Config.Namespace, Ready: trouble == nil, Reason: errorText(trouble),
		Time: formatTime(time.Now()), UptimeSeconds: time.Since(a.started).Seconds(), Layout: describeLayout(a.Service.Layout()),
		Space: a.Service.Space(), spaceHealth: describeHealth(a.Service.Health(), a.Config), SignError: errorText(a.Signer.Err()),
		ReadOnly: callerOf(ctx).ReadOnly(),
	}
	var keysCutOff bool
	reply.Stores, keysCutOff = a.probeStores()
	if stats, on := a.Service.SnowflakeStats(); on {
		reply.Snowflake = &snowflakeStatus{
			Issued: stats.Issued, Workers: append([]int64{}, stats.Workers...), RunwaySeconds: stats.Runway.Seconds(),
			ClockLeadSeconds: stats.ClockLead.Seconds(), ClockSteps: stats.ClockSteps, ClockAlarm: stats.ClockAlarm,
			LeasesLost: stats.LeasesLost,
		}
	}
	if a.Config.Issues(config.Segment) {
		reply.Segment = sumKeys(a.Service.KeySummary(), keysCutOff || reply.Refusal != "")
	}
	return reply, nil
}
