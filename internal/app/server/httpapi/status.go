package httpapi

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/inspect/idtext"
	"github.com/firn/firn/internal/app/server/service"
)

func (s *Server) serveInspect(ctx *fasthttp.RequestCtx, escaped []byte) {
	if Allow(ctx, fasthttp.MethodGet, fasthttp.MethodHead) {
		request := s.svc.Begin(service.HTTP)
		finish(ctx, request, s.inspect(ctx, escaped))
	}
}

// inspect takes the ID from the path, or else from the query, where no proxy changes a link's slashes.
func (s *Server) inspect(ctx *fasthttp.RequestCtx, escaped []byte) error {
	text, err := url.PathUnescape(string(escaped))
	if err != nil {
		return fmt.Errorf("%w: the ID is not percent-encoded properly", firn.ErrInvalid)
	}
	query := ctx.QueryArgs()
	reading, err := idtext.ReadPasted(cmp.Or(text, string(query.Peek("id"))), idtext.AnyBase)
	if err != nil {
		return err
	}
	named := string(query.Peek("layout"))
	decoded, err := s.svc.Inspect(reading.ID, cmp.Or(named, reading.Layout))
	if err != nil {
		return err
	}
	if named == "" {
		decoded.LinkLayout = reading.Layout
	}
	// A decimal ID in the path comes from a program, which may allow no further member.
	if text == "" || reading.Form != idtext.Decimal {
		decoded.Note = reading.Note()
	} else {
		decoded.WorkerNumber = nil
	}
	WriteJSON(ctx, fasthttp.StatusOK, decoded)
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
