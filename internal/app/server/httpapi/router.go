package httpapi

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

// route looks at the path as it was sent. Cleaning it first would change keys
// such as "a//b" or "..".
func (s *Server) route(ctx *fasthttp.RequestCtx) {
	path := ctx.URI().PathOriginal()
	var rest []byte
	under := func(prefix string) (ok bool) {
		rest, ok = bytes.CutPrefix(path, []byte(prefix))
		return ok
	}
	switch {
	case string(path) == "/v1/snowflake":
		s.issue(ctx, v1Reply, origin{})
	case under("/v1/segment/"):
		s.issue(ctx, v1Reply, origin{segment: true, key: rest})
	case string(path) == "/v1/runs/snowflake":
		s.serveClient(ctx, fasthttp.MethodPost, s.snowflakeRuns)
	case string(path) == "/v1/runs/segment":
		s.serveClient(ctx, fasthttp.MethodPost, s.segmentRuns)
	case string(path) == "/v1/info":
		s.serveClient(ctx, fasthttp.MethodGet, s.info)
	case under("/v1/inspect/"):
		s.serveInspect(ctx, rest)
	case string(path) == "/v1/inspect":
		s.serveInspect(ctx, nil)
	case string(path) == "/healthz":
		writeHealth(ctx, nil)
	case string(path) == "/readyz":
		writeHealth(ctx, s.svc.Ready())
	case s.routeOld(ctx, path):
	default:
		s.extra(ctx)
	}
}
