package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/server/service"
)

const (
	typeJSON    = "application/json"
	typeText    = "text/plain; charset=utf-8"
	typeProblem = "application/problem+json"
)

// A problem is the body of every error reply, after RFC 9457.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`

	service.Refusal // only on the clients' routes, since callers of the older ones may allow no further member
}

var (
	cacheControl = []byte(fasthttp.HeaderCacheControl)
	noStore      = []byte("no-store")
	firnSpace    = []byte("Firn-Space")
)

// setHeaders forbids caching on every reply: a cached ID is a repeated ID.
func setHeaders(ctx *fasthttp.RequestCtx, contentType string) {
	ctx.Response.Header.SetContentType(contentType)
	ctx.Response.Header.SetCanonical(cacheControl, noStore)
}

func setSpaceHeader(ctx *fasthttp.RequestCtx, space string) {
	if space != "" {
		ctx.Response.Header.SetCanonical(firnSpace, []byte(space))
	}
}

// WriteJSON replies with value as JSON.
func WriteJSON(ctx *fasthttp.RequestCtx, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		WriteError(ctx, err)
		return
	}
	setHeaders(ctx, typeJSON)
	ctx.SetStatusCode(status)
	ctx.SetBody(body)
}

// WriteError replies with the problem that err's class calls for.
func WriteError(ctx *fasthttp.RequestCtx, err error) { problemOf(err).write(&ctx.Response) }

func problemOf(err error) problem {
	class := service.Classify(err)
	return problem{Status: class.HTTPStatus(), Code: class.String(), Detail: err.Error()}
}

func writeProblem(response *fasthttp.Response, status int, code, detail string) {
	problem{Status: status, Code: code, Detail: detail}.write(response)
}

func (p problem) write(response *fasthttp.Response) {
	p.Title = fasthttp.StatusMessage(p.Status)
	body, _ := json.Marshal(p) // strings and numbers cannot fail
	response.SetStatusCode(p.Status)
	response.SetBody(body)
	header := &response.Header
	header.SetContentType(typeProblem)
	header.SetCanonical(cacheControl, noStore)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	switch p.Status {
	case fasthttp.StatusUnauthorized:
		header.Set(fasthttp.HeaderWWWAuthenticate, `Bearer realm="firn"`)
	case fasthttp.StatusServiceUnavailable, fasthttp.StatusTooManyRequests:
		header.Set(fasthttp.HeaderRetryAfter, "1")
	}
}

// NotFound replies that the path is no route.
func NotFound(ctx *fasthttp.RequestCtx) {
	writeProblem(&ctx.Response, fasthttp.StatusNotFound, "no_route",
		fmt.Sprintf("%.80q is not a route: try /v1/snowflake, /v1/segment/{key} or /v1/inspect/{id}", ctx.URI().PathOriginal()))
}

// Allow reports whether the request has one of the methods, and replies 405 if not.
func Allow(ctx *fasthttp.RequestCtx, methods ...string) bool {
	for _, method := range methods {
		if string(ctx.Method()) == method {
			return true
		}
	}
	writeProblem(&ctx.Response, fasthttp.StatusMethodNotAllowed, "wrong_method",
		fmt.Sprintf("this route does not take %.20q: use %s", ctx.Method(), strings.Join(methods, " or ")))
	ctx.Response.Header.Set(fasthttp.HeaderAllow, strings.Join(methods, ", "))
	return false
}

// refuseUnreadable answers what never became a request. It does not repeat
// err, which may quote a header with a token in it.
func refuseUnreadable(ctx *fasthttp.RequestCtx, err error) {
	status, code, detail := fasthttp.StatusBadRequest, service.Invalid.String(), "this is not a well-formed HTTP/1 request"
	var (
		headerTooLarge *fasthttp.ErrSmallBuffer
		network        net.Error
	)
	switch {
	case errors.As(err, &headerTooLarge):
		status, code = fasthttp.StatusRequestHeaderFieldsTooLarge, "too_large"
		detail = fmt.Sprintf("the URL and headers are over the limit of %d bytes", maxHeaderBytes)
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		status, code = fasthttp.StatusRequestEntityTooLarge, "too_large"
		detail = fmt.Sprintf("the body is over the limit of %d bytes", maxBodyBytes)
	case errors.As(err, &network) && network.Timeout():
		status, code = fasthttp.StatusRequestTimeout, "too_slow"
		detail = fmt.Sprintf("the request did not arrive within %v", readTimeout)
	}
	writeProblem(&ctx.Response, status, code, detail)
}

// Refusal returns the whole reply to a connection past the limit.
func Refusal() []byte {
	var response fasthttp.Response
	writeProblem(&response, fasthttp.StatusServiceUnavailable, service.Unavailable.String(),
		"the server has too many open connections: retry, or raise its --max-connections")
	response.SetConnectionClose()
	// Built once and sent much later, so it must not carry a Date.
	head, rest, _ := strings.Cut(response.String(), "Date: ")
	_, rest, _ = strings.Cut(rest, "\r\n")
	return []byte(head + rest)
}
