// Package admin serves the dashboard and the routes under /v1/admin that it reads and writes.
package admin

import (
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/internal/app/presence"
	"github.com/firn/firn/internal/app/server/httpapi"
	"github.com/firn/firn/internal/app/server/listing"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/app/stores"
)

// listingAge is how old a listing may be, and so how often open dashboards reach the store.
const listingAge = 3 * time.Second

// Options describe the server that is being managed.
type Options struct {
	Service  *service.Service
	Listings listing.Listings
	Stores   *stores.Set
	Signer   *presence.Signer
	Config   *config.Config
	Version  string
	Logger   *slog.Logger
	Loopback bool // only this machine can reach the listener
}

type admin struct {
	Options
	started time.Time
	probes  *probes
}

// An action returns the body of its reply. It sets the status if that is not 200.
type action func(*admin, *fasthttp.RequestCtx) (any, error)

// routes holds the actions by path and method.
var routes = map[string]map[string]action{
	"/v1/admin/status":       {fasthttp.MethodGet: (*admin).status},
	"/v1/admin/keys":         {fasthttp.MethodGet: (*admin).listKeys, fasthttp.MethodPost: (*admin).createKey},
	"/v1/admin/keys/advance": {fasthttp.MethodPost: (*admin).advanceKey},
	"/v1/admin/keys/browse":  {fasthttp.MethodGet: (*admin).browseKeys},
	"/v1/admin/keys/preview": {fasthttp.MethodPost: (*admin).previewKey},
	"/v1/admin/keys/retire":  {fasthttp.MethodPost: (*admin).retireKey},
	"/v1/admin/keys/revive":  {fasthttp.MethodPost: (*admin).reviveKey},
	"/v1/admin/keys/set":     {fasthttp.MethodPost: (*admin).setKey},
	"/v1/admin/keys/show":    {fasthttp.MethodGet: (*admin).showKey},
	"/v1/admin/servers":      {fasthttp.MethodGet: (*admin).listServers},
	"/v1/admin/workers":      {fasthttp.MethodGet: (*admin).listWorkers},
	"/v1/admin/layouts":      {fasthttp.MethodGet: (*admin).listLayouts},
	"/v1/admin/range":        {fasthttp.MethodGet: (*admin).idRange},
}

// Handler serves the dashboard and the admin routes, and answers 404 to any other path.
func Handler(options Options) fasthttp.RequestHandler {
	return (&admin{options, time.Now(), new(probes)}).route
}

func (a *admin) route(ctx *fasthttp.RequestCtx) {
	path := string(ctx.URI().PathOriginal())
	if actions, ok := routes[path]; ok {
		a.dispatchByMethod(ctx, actions)
	} else if file, ok := readPageFile(path); ok {
		a.servePageFile(ctx, file)
	} else {
		httpapi.NotFound(ctx)
	}
}

func (a *admin) dispatchByMethod(ctx *fasthttp.RequestCtx, actions map[string]action) {
	if err := a.admitToRoute(ctx); err != nil {
		httpapi.WriteError(ctx, err)
		return
	}
	if !httpapi.Allow(ctx, slices.Sorted(maps.Keys(actions))...) {
		return
	}
	body, err := actions[string(ctx.Method())](a, ctx)
	if err != nil {
		httpapi.WriteError(ctx, err)
		return
	}
	httpapi.WriteJSON(ctx, ctx.Response.StatusCode(), body)
	ctx.Response.Header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
}

// freshness says how old a listing is.
type freshness struct {
	ListedAt string `json:"listed_at"`
	Stale    string `json:"stale,omitempty"` // why the store gave no newer one
}

// recent fails only if there has never been a listing: in an outage an old one is worth seeing.
func recent[T any](cache *listing.Cache[T]) (T, freshness, error) {
	result := cache.Get(listingAge)
	if result.At.IsZero() {
		return result.Value, freshness{}, result.Err
	}
	return result.Value, freshnessOf(result), nil
}

func freshnessOf[T any](result listing.Result[T]) freshness {
	return freshness{formatTime(result.At), errorText(result.Err)}
}

func formatTime(t time.Time) string { return t.UTC().Format(inspect.TimeFormat) }

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
