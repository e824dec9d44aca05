package admin

import (
	"fmt"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/presence"
	"github.com/firn/firn/internal/app/server/service"
)

var errNoSigns = fmt.Errorf("signs of life are %w: this server has only another system's table, which has no place for them", service.ErrOff)

type serverList struct {
	freshness
	Servers []serverRow `json:"servers"`
}

type serverRow struct {
	Holder         string         `json:"holder"`
	State          presence.State `json:"state"`
	Trouble        string         `json:"trouble,omitempty"`
	Own            bool           `json:"own,omitempty"`
	Version        string         `json:"version,omitempty"`
	Only           string         `json:"only,omitempty"`
	HTTP           string         `json:"http,omitempty"`
	GRPC           string         `json:"grpc,omitempty"`
	Workers        []int64        `json:"workers"`
	SeenSecondsAgo float64        `json:"seen_seconds_ago"`
	UptimeSeconds  float64        `json:"uptime_seconds,omitempty"`
}

func (a *admin) listServers(*fasthttp.RequestCtx) (any, error) {
	if a.Listings.Servers == nil {
		return nil, errNoSigns
	}
	census := a.Listings.Servers.Get(listingAge)
	if census.At.IsZero() {
		return nil, census.Err
	}
	list := serverList{freshnessOf(census), []serverRow{}}
	for _, s := range census.Value.Servers {
		list.Servers = append(list.Servers, serverRow{
			Holder: s.Holder, State: s.State, Trouble: s.Trouble, Own: a.Signer.Wrote(s),
			Version: s.Version, Only: s.Only, HTTP: s.HTTP, GRPC: s.GRPC, Workers: append([]int64{}, s.Workers...),
			SeenSecondsAgo: (s.Age + time.Since(census.At)).Seconds(), UptimeSeconds: s.Uptime.Seconds(),
		})
	}
	return list, nil
}
