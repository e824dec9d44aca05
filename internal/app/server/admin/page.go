package admin

import (
	"embed"
	"path"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/server/httpapi"
)

//go:embed page
var pageFiles embed.FS

// contentPolicy allows the page's own files and routes, and no way to turn text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes stands in for package mime, whose answers depend on the host's settings.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

type pageFile struct {
	contentType string
	content     []byte
}

func readPageFile(urlPath string) (pageFile, bool) {
	name, ok := strings.CutPrefix(urlPath, "/dashboard/")
	if urlPath == "/" {
		name = "index.html"
	} else if !ok || name == "index.html" {
		return pageFile{}, false
	}
	content, err := pageFiles.ReadFile("page/" + name)
	return pageFile{contentTypes[path.Ext(name)], content}, err == nil
}

func (a *admin) servePageFile(ctx *fasthttp.RequestCtx, file pageFile) {
	if err := a.admitToPage(&ctx.Request.Header); err != nil {
		httpapi.WriteError(ctx, err)
		return
	}
	if !httpapi.Allow(ctx, fasthttp.MethodGet, fasthttp.MethodHead) {
		return
	}
	header := &ctx.Response.Header
	header.SetContentType(file.contentType)
	header.Set(fasthttp.HeaderContentSecurityPolicy, contentPolicy)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	header.Set(fasthttp.HeaderCacheControl, "no-cache")
	ctx.Response.SetBodyRaw(file.content)
}
