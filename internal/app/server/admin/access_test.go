package admin

import (
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/service"
)

func guardOf(secret string) *access.Guard {
	return access.NewGuard([]access.Token{{Secret: secret}}, nil)
}

func TestAccess(t *testing.T) {
	local := Options{Loopback: true, Service: &service.Service{}}
	exposed := Options{Service: &service.Service{Token: guardOf("issue")}}
	guarded := Options{Service: &service.Service{Token: guardOf("issue"), AdminToken: guardOf("admin")}}
	const ok, forbidden = service.OK, service.Forbidden
	for _, c := range []struct {
		server       Options
		headers      string
		routes, page service.Class
	}{
		{local, "", ok, ok},
		{local, "Host: LocalHost", ok, ok},
		{local, "Host: [::1]:6707", ok, ok},
		{local, "Origin: http://127.0.0.1:6707, Sec-Fetch-Site: same-origin", ok, ok},
		{local, "Sec-Fetch-Site: none", ok, ok},
		{local, "Host: other.example", forbidden, forbidden},
		{local, "Host: localhost.other.example, Sec-Fetch-Dest: document", forbidden, forbidden},
		{local, "Host: 127.0.0.1.other.example:6707", forbidden, forbidden},
		{local, "Origin: http://other.example", forbidden, forbidden},
		{local, "Origin: http://127.0.0.1:3000", forbidden, forbidden},
		{local, "Origin: null", forbidden, forbidden},
		{local, "Sec-Fetch-Site: same-site", forbidden, forbidden},
		{local, "Sec-Fetch-Site: cross-site, Sec-Fetch-Dest: document", forbidden, ok},
		{local, "X-Forwarded-For: 192.0.2.1", forbidden, forbidden},
		{local, "Forwarded: for=192.0.2.1", forbidden, forbidden},
		{exposed, "Sec-Fetch-Dest: document", forbidden, forbidden},
		{exposed, "Authorization: Bearer issue", forbidden, forbidden},
		{guarded, "", service.NoToken, ok},
		{guarded, "Authorization: Bearer issue", service.WrongToken, ok},
		{guarded, "Authorization: Bearer admin, Host: ids.example, X-Forwarded-For: 192.0.2.1", ok, ok},
	} {
		var header fasthttp.RequestHeader
		header.SetHost("127.0.0.1:6707")
		for line := range strings.SplitSeq(c.headers, ", ") {
			if name, value, found := strings.Cut(line, ": "); found {
				header.Set(name, value)
			}
		}
		a := &admin{Options: c.server}
		_, err := a.admit(&header)
		if routes, page := service.Classify(err), service.Classify(a.admitToPage(&header)); routes != c.routes || page != c.page {
			t.Errorf("loopback %t, %q: routes %v and page %v, want %v and %v", c.server.Loopback, c.headers, routes, page, c.routes, c.page)
		}
	}
}
