package httpapi

import (
	"bytes"
	"fmt"
	"net/url"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/service"
)

// An origin says which IDs a request asks for.
type origin struct {
	segment bool
	key     []byte
}

// A replyStyle tells Firn's own routes from those of the old servers.
type replyStyle int

const (
	v1Reply   replyStyle = iota
	bareReply            // one decimal and nothing else, to any method
	leafReply            // the same, with the path read as Leaf reads it
)

func (s *Server) issue(ctx *fasthttp.RequestCtx, style replyStyle, from origin) {
	if style == v1Reply && !Allow(ctx, fasthttp.MethodGet, fasthttp.MethodPost) {
		return
	}
	request := s.svc.Begin(service.HTTP)
	err := s.writeIDs(ctx, &request, style, from)
	finish(ctx, request, err)
}

func finish(ctx *fasthttp.RequestCtx, request service.Request, err error) {
	if err != nil {
		WriteError(ctx, err)
	}
	request.End(err)
}

func (s *Server) checkToken(ctx *fasthttp.RequestCtx, request *service.Request) (err error) {
	if !s.svc.Token.Required() {
		return nil
	}
	if request.Caller, err = s.svc.Token.Check(access.Bearer(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization))); err != nil {
		return fmt.Errorf("%w: send the server's token as \"Authorization: Bearer TOKEN\"", err)
	}
	return nil
}

func admit(request *service.Request, from origin, count int) error {
	_, err := request.Admit(access.Want{Snowflake: !from.segment, Key: from.key, Least: count, Most: count})
	return err
}

func (s *Server) writeIDs(ctx *fasthttp.RequestCtx, request *service.Request, style replyStyle, from origin) (err error) {
	if err := s.checkToken(ctx, request); err != nil {
		return err
	}
	if style != v1Reply {
		return s.writeBare(ctx, request, style, from)
	}
	if from.key, err = UnescapeKey(from.key); err != nil {
		return err
	}
	count, err := requestedCount(ctx)
	if err == nil {
		err = admit(request, from, count)
	}
	if err != nil {
		return err
	}
	format := negotiate(ctx.Request.Header.Peek(fasthttp.HeaderAccept))
	if count == 1 {
		return s.writeOne(ctx, format, from)
	}
	return s.writeMany(ctx, format, from, count)
}

// UnescapeKey decodes a key as it stands in a path.
func UnescapeKey(escaped []byte) ([]byte, error) {
	if bytes.IndexByte(escaped, '%') < 0 {
		return escaped, nil
	}
	key, err := url.PathUnescape(string(escaped))
	if err != nil {
		return nil, fmt.Errorf("%w: key %.80q is not percent-encoded: write %% itself as %%25", firn.ErrInvalid, string(escaped))
	}
	return []byte(key), nil
}

// requestedCount reads count from the query or from a posted form.
func requestedCount(ctx *fasthttp.RequestCtx) (int, error) {
	for name, value := range ctx.QueryArgs().All() {
		if bytes.EqualFold(name, []byte("count")) {
			return service.ParseCount(value)
		}
	}
	if !bytes.Contains(ctx.PostBody(), []byte("count")) {
		return 1, nil
	}
	if form := ctx.PostArgs(); form.Has("count") {
		return service.ParseCount(form.Peek("count"))
	}
	return 0, fmt.Errorf("%w: the count in this body would be ignored: put it in the query, as in ?count=10", firn.ErrInvalid)
}

func (s *Server) writeOne(ctx *fasthttp.RequestCtx, format *listFormat, from origin) (err error) {
	var (
		id     firn.ID
		labels []string
	)
	switch {
	case !from.segment:
		id, err = s.svc.NextSnowflake()
	case format == jsonList:
		id, labels, err = s.svc.NextLabelled(from.key)
	default:
		id, err = s.svc.NextSegment(from.key)
	}
	if err != nil {
		return err
	}
	setHeaders(ctx, format.contentType)
	var body [32]byte
	ctx.Response.AppendBody(format.append(body[:0], []firn.ID{id}, labels))
	return nil
}
