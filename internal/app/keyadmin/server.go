package keyadmin

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
)

type viaServer struct{ *routes }

// openServer asks for the status first, so that a wrong address, token or space changes nothing.
func openServer(ctx context.Context, cfg *config.Config) (*Keys, error) {
	server := viaServer{newRoutes(cfg)}
	var status struct{ Namespace, Space string }
	err := server.get(ctx, "status", nil, &status)
	switch {
	case err != nil:
	case status.Namespace == "":
		err = server.notFirn("its status names no namespace")
	case cfg.Space != "" && status.Space != cfg.Space:
		err = fmt.Errorf("%w: server %s reports the space %.40q, not %s; check --server and --space", firn.ErrMismatch, server.url, status.Space, cfg.Space)
	}
	if err != nil {
		server.close()
		return nil, err
	}
	return &Keys{fmt.Sprintf("namespace %q of server %s", status.Namespace, server.url), server}, nil
}

func (s viaServer) create(ctx context.Context, def keyjson.Definition) (unmirrored bool, err error) {
	var created struct{ Warning string }
	err = s.write(ctx, "keys", def, &created, def.Key, def.Format)
	return def.Family && strings.Contains(created.Warning, "mirror"), err
}

func (s viaServer) describe(ctx context.Context, name string) (key keyjson.Key, err error) {
	err = s.get(ctx, "keys/show", url.Values{"key": {name}}, &key)
	return key, err
}

func (s viaServer) browse(ctx context.Context, q segment.Query) (page keyjson.Page, err error) {
	err = s.get(ctx, "keys/browse", url.Values{"prefix": {q.Prefix}, "cursor": {q.Cursor}, "limit": {strconv.Itoa(q.Limit)}}, &page)
	return page, err
}

func (s viaServer) change(ctx context.Context, change keyjson.Change) error {
	var spec segment.Spec
	change.Apply(&spec)
	return s.write(ctx, "keys/set", change, new(struct{}), change.Key, spec.Format)
}

func (s viaServer) setRetired(ctx context.Context, name string, retired bool) error {
	route := "keys/revive"
	if retired {
		route = "keys/retire"
	}
	return s.write(ctx, route, map[string]any{"key": name}, new(struct{}), name)
}

func (s viaServer) advance(ctx context.Context, name string, to int64) error {
	return s.write(ctx, "keys/advance", map[string]any{"key": name, "to": keyjson.Whole(to)}, new(struct{}), name)
}

// write refuses texts of the body that JSON would turn into others, and so name another key.
func (s viaServer) write(ctx context.Context, route string, body, reply any, texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%w: %.80q is not UTF-8", firn.ErrInvalid, text)
		}
	}
	return s.post(ctx, route, body, reply)
}
