package httpapi

import (
	"bytes"
	"fmt"
	"net/url"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/service"
)

const (
	// A reply of more than maxSmallCount IDs is large. Few of those may be in
	// progress at once, or clients that never read could hold 3 MB each, and more with labels.
	maxSmallCount   = 1000
	maxLargeReplies = 64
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

func (s *Server) writeMany(ctx *fasthttp.RequestCtx, format *listFormat, from origin, count int) (err error) {
	var b *batch
	if count <= maxSmallCount {
		b = smallBatches.Get().(*batch)
	} else if b, err = s.largeBatch(); err != nil {
		return err
	}
	var labels []string
	switch {
	case !from.segment:
		b.ids, err = s.svc.AppendSnowflakes(b.ids[:0], count)
	case format == jsonList:
		b.ids, labels, err = s.svc.AppendLabelled(b.ids[:0], from.key, count)
	default:
		b.ids, err = s.svc.AppendSegment(b.ids[:0], from.key, count)
	}
	if err != nil {
		b.Close()
		return err
	}
	setHeaders(ctx, format.contentType)
	b.body = format.append(b.body[:0], b.ids, labels)
	if b.permits == nil {
		ctx.Response.AppendBody(b.body)
		return b.Close()
	}
	// As a stream the batch is closed once it is sent, and no connection keeps a buffer of its size.
	b.Reset(b.body)
	ctx.SetBodyStream(b, len(b.body))
	return nil
}

// A batch holds the buffers of one reply.
type batch struct {
	bytes.Reader
	ids     []firn.ID
	body    []byte
	permits chan struct{} // where a large batch holds a permit; nil for a small one
}

var (
	smallBatches = sync.Pool{New: func() any { return new(batch) }}
	largeBatches = sync.Pool{New: func() any { return new(batch) }}
)

func (s *Server) largeBatch() (*batch, error) {
	select {
	case s.largeReplies <- struct{}{}:
		b := largeBatches.Get().(*batch)
		b.permits = s.largeReplies
		return b, nil
	case <-s.svc.Deadline().Done():
		return nil, fmt.Errorf("%w: %d replies of over %d IDs are still being sent: retry, or ask for fewer",
			firn.ErrUnavailable, maxLargeReplies, maxSmallCount)
	}
}

// Close gives the batch back.
func (b *batch) Close() error {
	if b.permits == nil {
		smallBatches.Put(b)
		return nil
	}
	<-b.permits
	largeBatches.Put(b)
	return nil
}
