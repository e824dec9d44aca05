package admin

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/access"
)

// admit guards the admin routes. The Caller is nil on a server without an admin token.
func (a *admin) admit(header *fasthttp.RequestHeader) (*access.Caller, error) {
	if guard := a.Service.AdminToken; guard.Required() {
		// A browser never adds this header by itself, so no other site can make it do so.
		caller, err := guard.Check(access.Bearer(header.Peek(fasthttp.HeaderAuthorization)))
		if err != nil {
			return nil, fmt.Errorf("%w: send the server's --admin-token as \"Authorization: Bearer TOKEN\"", err)
		}
		return caller, nil
	}
	if err := a.checkLocal(header); err != nil {
		return nil, err
	}
	return nil, checkSameOrigin(header)
}

type callerKey struct{}

// admitToRoute is admit that also holds a read-only token to the routes that change nothing.
func (a *admin) admitToRoute(ctx *fasthttp.RequestCtx) error {
	caller, err := a.admit(&ctx.Request.Header)
	if err != nil {
		return err
	}
	caller.Settle(0, 0)
	ctx.SetUserValue(callerKey{}, caller)
	if ctx.IsGet() || string(ctx.URI().PathOriginal()) == "/v1/admin/keys/preview" {
		return nil
	}
	return caller.AdmitChange()
}

// callerOf returns who was admitted to a route.
func callerOf(ctx *fasthttp.RequestCtx) *access.Caller {
	caller, _ := ctx.UserValue(callerKey{}).(*access.Caller)
	return caller
}

// admitToPage guards the dashboard's files. They hold no data and include the
// form for the token, so they need none, and a link on any site may lead to them.
func (a *admin) admitToPage(header *fasthttp.RequestHeader) error {
	switch {
	case a.Service.AdminToken.Required():
		return nil
	case string(header.Peek("Sec-Fetch-Dest")) == "document":
		return a.checkLocal(header)
	}
	_, err := a.admit(header)
	return err
}

func (a *admin) checkLocal(header *fasthttp.RequestHeader) error {
	switch {
	case !a.Loopback:
		return forbidden("this listener reaches beyond loopback")
	case !isLoopbackHost(string(header.Host())):
		// Otherwise any site could point its own name at 127.0.0.1.
		return forbidden(fmt.Sprintf("the Host header %.80q is not localhost or a loopback address", header.Host()))
	case header.Peek(fasthttp.HeaderForwarded) != nil || header.Peek(fasthttp.HeaderXForwardedFor) != nil:
		return forbidden("the request came through a proxy")
	}
	return nil
}

func isLoopbackHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// checkSameOrigin lets in programs, which send neither header, and the dashboard itself.
func checkSameOrigin(header *fasthttp.RequestHeader) error {
	site, origin := string(header.Peek("Sec-Fetch-Site")), string(header.Peek(fasthttp.HeaderOrigin))
	_, originHost, _ := strings.Cut(origin, "://")
	if site != "" && site != "same-origin" && site != "none" || origin != "" && !strings.EqualFold(originHost, string(header.Host())) {
		return forbidden("the request came from another site's page")
	}
	return nil
}

func forbidden(cause string) error {
	return fmt.Errorf("%w: %s: to use the dashboard and the admin routes this way, start the server with --admin-token",
		access.ErrForbidden, cause)
}
