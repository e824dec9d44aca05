package httpapi

import (
	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/inspect"
)

func (s *Server) inspect(ctx *fasthttp.RequestCtx, text []byte) error {
	id, err := inspect.ParseID(string(text))
	if err != nil {
		return err
	}
	inspection, err := s.svc.Inspect(id, string(ctx.QueryArgs().Peek("layout")))
	if err != nil {
		return err
	}
	WriteJSON(ctx, fasthttp.StatusOK, inspection)
	return nil
}

// writeHealth answers a probe, which fails if trouble is not nil.
func writeHealth(ctx *fasthttp.RequestCtx, trouble error) {
	if !Allow(ctx, fasthttp.MethodGet, fasthttp.MethodHead) {
		return
	}
	if trouble != nil {
		WriteError(ctx, trouble)
		return
	}
	setHeaders(ctx, typeText)
	ctx.SetBodyString("ok\n")
}
