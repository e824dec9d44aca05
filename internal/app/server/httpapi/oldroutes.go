package httpapi

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
)

// A bare decimal is both plain text and JSON, so only its label differs.
var (
	bareText = &listFormat{contentType: "text/plain"}
	bareJSON = &listFormat{contentType: typeJSON}
)

var slash = []byte("/")

// routeOld serves the routes of AprilYoLies/snowflake and Leaf, and reports whether path is one.
func (s *Server) routeOld(ctx *fasthttp.RequestCtx, path []byte) bool {
	var rest []byte
	under := func(names ...string) (ok bool) {
		rest, ok = cutNames(path, names)
		return ok
	}
	is := func(names ...string) bool { return under(names...) && len(bytes.Trim(rest, "/")) == 0 }
	switch {
	case under("api", "segment", "get") && len(rest) > 0:
		s.issue(ctx, leafReply, origin{segment: true, key: rest[1:]})
	case under("api", "snowflake", "get") && len(rest) > 0:
		s.issue(ctx, leafReply, origin{})
	case under("snowflake", "seg") && len(rest) > 0:
		s.issue(ctx, bareReply, origin{segment: true, key: rest[1:]})
	case is("snowflake", "snow"):
		s.issue(ctx, bareReply, origin{})
	case is("decodeSnowflakeId"), is("decodeSnowflakeId.json"):
		request := s.svc.Begin(service.HTTP)
		finish(ctx, request, s.decodeAsLeaf(ctx))
	case is("cache"), is("db"):
		setHeaders(ctx, typeText)
		ctx.Response.Header.Set(fasthttp.HeaderLocation, "/#keys")
		ctx.SetStatusCode(fasthttp.StatusFound)
	default:
		return false
	}
	return true
}

// cutNames returns what follows the names at the start of path: nothing, or a slash and more.
// Tomcat takes several slashes as one, so callers whose base URL ends in one never noticed.
func cutNames(path []byte, names []string) (rest []byte, ok bool) {
	for _, name := range names {
		path, ok = bytes.CutPrefix(bytes.TrimLeft(path, "/"), []byte(name))
		if !ok || len(path) > 0 && path[0] != '/' {
			return nil, false
		}
	}
	return path, true
}

// writeBare answers with one decimal. The key in from is still as the path has it.
func (s *Server) writeBare(ctx *fasthttp.RequestCtx, request *service.Request, style replyStyle, from origin) (err error) {
	written := from.key
	// Both old servers took a slash after the key as no part of it.
	if from.key, err = UnescapeKey(bytes.TrimSuffix(written, slash)); err != nil {
		return err
	}
	if style == leafReply && from.segment {
		if from.key, err = s.svc.LeafKey(from.key, keyAsLeafReads(written, from.key)); err != nil {
			return err
		}
	}
	if err := admit(request, from, 1); err != nil {
		return err
	}
	if prefersJSON(ctx.Request.Header.PeekAll(fasthttp.HeaderAccept)) ||
		style == leafReply && bytes.HasSuffix(ctx.URI().PathOriginal(), []byte(".json")) {
		return s.writeOne(ctx, bareJSON, from)
	}
	return s.writeOne(ctx, bareText, from)
}

// keyAsLeafReads drops what Leaf's Spring 4 drops from a key: spare slashes,
// ";parameters" and, unless a slash ends the path, all from the last dot on.
func keyAsLeafReads(written, key []byte) []byte {
	tidy, _, _ := bytes.Cut(written, []byte(";"))
	if tidy = bytes.Trim(tidy, "/"); len(tidy) < len(bytes.TrimSuffix(written, slash)) {
		key, _ = UnescapeKey(tidy) // the whole was well formed
	}
	if dot := bytes.LastIndexByte(key, '.'); dot > 0 && !bytes.HasSuffix(written, slash) {
		return key[:dot]
	}
	return key
}

func (s *Server) decodeAsLeaf(ctx *fasthttp.RequestCtx) error {
	id, err := firn.ParseID(string(ctx.FormValue("snowflakeId")))
	if err != nil {
		return fmt.Errorf("parameter snowflakeId: %w", err)
	}
	parts := s.svc.LeafLayout().Decode(uint64(id))
	WriteJSON(ctx, fasthttp.StatusOK, struct {
		Worker    string `json:"workerId"`
		Sequence  string `json:"sequenceId"`
		Timestamp string `json:"timestamp"`
	}{
		strconv.FormatInt(parts.Worker, 10),
		strconv.FormatInt(parts.Sequence, 10),
		fmt.Sprintf("%d(%s)", parts.Time.UnixMilli(), parts.Time.Local().Format(time.DateTime+".000")),
	})
	return nil
}
