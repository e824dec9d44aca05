package e2e

import (
	"io"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/testing/testserver"
)

// An apiContract checks replies against docs/openapi.yaml.
type apiContract struct {
	t         *testing.T
	spec      *openapi3.T
	succeeded map[*openapi3.Operation]bool
}

func loadAPIContract(t *testing.T) *apiContract {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile("../../../docs/openapi.yaml")
	if err == nil {
		err = spec.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return &apiContract{t, spec, make(map[*openapi3.Operation]bool)}
}

// call sends "METHOD /path?query body" and returns the body of a reply that has the status and fits the file.
func (c *apiContract) call(s *server, status int, line string, headers ...string) string {
	c.t.Helper()
	method, rest, _ := strings.Cut(line, " ")
	target, body, _ := strings.Cut(rest, " ")
	r := s.Do(method, target, body, headers...)
	if r.Status != status {
		c.t.Fatalf("%s: status %d, want %d: %s", line, r.Status, status, r.Body)
	}
	request := httptest.NewRequest(method, target, nil)
	item := c.pathItem(request.URL.Path)
	if item == nil || item.GetOperation(method) == nil || item.GetOperation(method).Responses.Status(status) == nil {
		c.t.Fatalf("%s: the file does not list this route with status %d", line, status)
	}
	route := &routers.Route{Spec: c.spec, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	if err := openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 status, Header: r.Header, Body: io.NopCloser(strings.NewReader(r.Body)),
	}); err != nil {
		c.t.Errorf("%s: %v", line, err)
	}
	if status < 300 {
		c.succeeded[route.Operation] = true
	}
	return r.Body
}

func (c *apiContract) pathItem(path string) *openapi3.PathItem {
	for template, item := range c.spec.Paths.Map() {
		if prefix, _, hasParameter := strings.Cut(template, "{"); template == path || hasParameter && strings.HasPrefix(path, prefix) {
			return item
		}
	}
	return nil
}

func TestRepliesFitTheOpenAPIFile(t *testing.T) {
	t.Parallel()
	c := loadAPIContract(t)
	m, db := newOperatedMachine(t)
	s := m.Serve()
	m.Must("sql", "postgres")
	insertHaltedKey(t, db, "stopped")

	for _, exchange := range []struct {
		status     int
		call, want string
	}{
		{201, `POST /v1/admin/keys {"key": "Order", "start": "9007199254740993", "step": 50}`, `"mark":"9007199254740993","warning":"JavaScript rounds`},
		{201, `POST /v1/admin/keys {"key": "invoice"}`, `"mark":"1"}`},
		{409, `POST /v1/admin/keys {"key": "Order"}`, "key_exists"},
		{400, `POST /v1/admin/keys {"key": "typo", "first": 5}`, "first"},
		{400, `POST /v1/admin/keys {"key": 5}`, "key cannot be a JSON number"},
		{200, "GET /v1/segment/Order?count=2", `["9007199254740993","9007199254740994"]`},
		{200, "POST /v1/segment/Order", "9007199254740995"},
		{404, "GET /v1/segment/typo", "unknown_key"},
		{503, "GET /v1/segment/stopped", "halted"},
		{200, "GET /v1/snowflake?count=3", "ids"},
		{200, "POST /v1/snowflake", "ids"},
		{400, "GET /v1/snowflake?count=0", "invalid"},
		{200, "GET /v1/inspect/18446744073709551615?layout=discord", `"process":31`},
		{200, "GET /v1/inspect?id=0x10", `"id":"16"`},
		{400, "GET /v1/inspect/abc", "invalid"},
		{200, "GET /v1/admin/status", `"first_dry":{"key":"Order"`},
		{200, "GET /v1/admin/keys", `"total":3,"halted":1,"matches":3,"keys":[{"key":"stopped"`},
		{200, "GET /v1/admin/keys?search=oRD", `"current_size":50,"current_used":3`},
		{200, "GET /v1/admin/keys?offset=2&limit=1", `"keys":[{"key":"invoice"`},
		{200, "GET /v1/admin/keys?offset=3", `"keys":[]`},
		{400, "GET /v1/admin/keys?limit=1001", "1 to 1000"},
		{400, `POST /v1/admin/keys/advance {"key": "stopped", "to": 600}`, "90000"},
		{404, `POST /v1/admin/keys/advance {"key": "typo", "to": 600}`, "unknown_key"},
		{200, `POST /v1/admin/keys/advance {"key": "stopped", "to": "100000"}`, "100000"},
		{200, `POST /v1/admin/keys/advance {"key": "invoice", "to": "9007199254740000"}`, "ioredis"},
		{200, "GET /v1/admin/status", `"space":"` + initSpace(m) + `"`},
		{200, "GET /v1/admin/keys", `"halted":0`},
		{200, `POST /v1/admin/keys/preview {"start": 7, "format": "R-{n:3}"}`, `"next":"7","next_label":"R-007"`},
		{200, `POST /v1/admin/keys/preview {"key": "refund", "period": "Day", "digits": 9}`, `"period":"day","digits":9,"zone":"UTC"`},
		{409, `POST /v1/admin/keys/preview {"key": "Order"}`, "key_exists"},
		{400, `POST /v1/admin/keys/preview {"key": "refund", "zone": "UTC"}`, "zone needs a period"},
		{400, `POST /v1/admin/keys {"key": "refund", "ordered": true, "step": 5}`, "ordered and step"},
		{400, `POST /v1/admin/keys {"key": "refund", "start": null}`, "start cannot be null"},
		{400, `POST /v1/admin/keys {"key": "refund", "start": 0}`, "start must be 1"},
		{400, `POST /v1/admin/keys {"key": "refund", "max": 0}`, "must be 1 or more"},
		{400, `POST /v1/admin/keys {"key": "refund", "ordered": "yes"}`, ": ordered cannot be a JSON string"},
		{404, "GET /v1/admin/keys/show?key=refund", "unknown_key"},
		{201, `POST /v1/admin/keys {"key": "refund", "ordered": true, "max": 10, "format": "R-{n}"}`, `"next_label":"R-1"`},
		{200, "POST /v1/segment/refund?count=2", `{"ids":["1","2"],"labels":["R-1","R-2"]}`},
		{200, `POST /v1/admin/keys/set {"key": "refund", "max": "4", "format": "REF-{n}"}`, `"next_label":"REF-3","fullness":0.5`},
		{400, `POST /v1/admin/keys/set {"key": "refund", "max": 1}`, "too low"},
		{400, `POST /v1/admin/keys/set {"key": "refund", "ordered": false}`, "only step, max and format"},
		{400, `POST /v1/admin/keys/set {"key": "refund"}`, "names no setting"},
		{200, "GET /v1/admin/keys", `"fullest":{"key":"refund","fullness":0.5}`},
		{200, `POST /v1/admin/keys/retire {"key": "refund"}`, `"retired":true`},
		{404, "GET /v1/segment/refund", "is retired"},
		{200, "GET /v1/admin/keys?search=refund", `"keys":[],"retired":1}`},
		{200, "GET /v1/admin/keys?retired=true", `"matches":1,"keys":[{"key":"refund"`},
		{400, "GET /v1/admin/keys?retired=maybe", "true or false"},
		{200, `POST /v1/admin/keys/revive {"key": "refund"}`, `"next":"3"`},
		{404, `POST /v1/admin/keys/retire {"key": "typo"}`, "unknown_key"},
		{201, `POST /v1/admin/keys {"key": "t:", "family": true, "period": "year"}`, "has no mirror"},
		{200, "GET /v1/segment/t:1", "000001"},
		{200, "GET /v1/admin/keys?search=t:", `"held":1,"halted":0,"starved":0,"fullest":"t:1"`},
		{200, "GET /v1/admin/keys/show?key=t:1", `"created_by":"t:"`},
		{200, "GET /v1/admin/keys/browse?prefix=t:", `{"keys":[{"key":"t:1"`},
		{200, "GET /v1/admin/keys/browse?prefix=none", `{"keys":[]}`},
		{200, "GET /v1/admin/keys/browse?limit=1", "next_cursor"},
		{400, "GET /v1/admin/keys/browse?cursor=typo", "cursor"},
		{200, "GET /v1/admin/status", `"needs_store":true`},
		{200, "POST /v1/runs/snowflake?count=3", `"stride":"`},
		{400, "POST /v1/runs/snowflake", "needs a count"},
		{400, "POST /v1/runs/snowflake?count=10000001", "1 to 10000000,"},
		{400, "POST /v1/runs/snowflake?count=99999999999", "too large"},
		{400, "POST /v1/runs/snowflake?count=1e3", "whole number"},
		{400, "POST /v1/runs/snowflake?count=1&key=Order", `not \"key\"`},
		{201, `POST /v1/admin/keys {"key": "a/b c", "max": 5000000, "format": "A{n}"}`, ""},
		{200, "GET /v1/info?key=a%2Fb+c", `"settings":{"step":1000,"max":"5000000","format":"A{n}"}`},
		{200, "POST /v1/runs/segment?key=a%2Fb+c&count=4999990", `"runs":[{"first":"1","count":4999990,"stride":"1"}],"settings"`},
		{503, "POST /v1/runs/segment?key=a%2Fb+c&count=11", `"ids_left":10`},
		{400, "POST /v1/runs/segment?key=a%2Fb+c&count=1&previous_spcae=x", "previous_spcae"},
		{200, "POST /v1/runs/segment?key=a%2Fb+c&count=1&previous_end=4999999&previous_space=other", `"first":"4999992"`},
		{200, `POST /v1/admin/keys/retire {"key": "a/b c"}`, ""},
		{404, "POST /v1/runs/segment?key=a%2Fb+c&count=1", `"retired":true`},
		{200, "POST /v1/runs/segment?key=refund&count=100&min_count=1", `"count":1,"stride":"1"}],"fresh_for_ms":0`},
		{200, "POST /v1/runs/segment?key=t:1&count=1", `"period":"year","digits":6,"zone":"UTC"`},
		{503, "POST /v1/runs/segment?key=invoice&count=1&previous_end=9007199254750000", "halted"},
		{200, "GET /v1/info", `"ready":true,"layout":{"spec":"time:41,`},
		{404, "GET /v1/info?key=typo", "unknown_key"},
		{200, "GET /v1/admin/workers", `"state":"set-aside"`},
		{200, "GET /v1/admin/servers", `"servers":[`},
		{200, "GET /v1/admin/range?from=2024-10-27&to=2024-10-27&zone=Europe/Berlin", `"from":"2024-10-27T00:00:00.000+02:00","to":"2024-10-27T23:59:59.999+01:00"`},
		{400, "GET /v1/admin/range?from=2024-10-27&to=2024-10-27&zone=Berlin", "neither a zone"},
		{200, "GET /v1/inspect/529448671641993223", `"unix_ms":1704067200000,"fields"`},
		{200, "GET /v1/inspect?id=529448671641993223", `"worker_number":96,"fields":{"region":3,"worker":0,`},
		{200, "GET /v1/admin/layouts?layout=js", `{"name":"sequence","bits":7}`},
		{400, "GET /v1/admin/layouts?layout=none", "invalid"},
		{200, "GET /v1/admin/range?from=2020-01-01T00:00:01Z&to=2020-01-01T00:00:01Z", `{"lo":"4194304000","hi":"4198498303"}`},
		{400, "GET /v1/admin/range?from=2200-01-01T00:00:00Z&to=2201-01-01T00:00:00Z", "after the layout's end"},
		{400, "GET /v1/admin/range?from=yesterday", "from must be"},
	} {
		requireContains(t, c.call(s, exchange.status, exchange.call), exchange.want)
	}
	c.call(s, 200, "GET /v1/snowflake?count=2", "Accept: text/plain")

	guarded := m.Serve("--token", "issuing-secret", "--admin-token", "admin-secret", "--only", "segment")
	c.call(guarded, 401, "GET /v1/segment/Order", "Authorization: Bearer admin-secret")
	for _, route := range []string{"POST /v1/runs/snowflake?count=1", "POST /v1/runs/segment?key=Order&count=1", "GET /v1/info"} {
		c.call(guarded, 401, route)
	}
	c.call(guarded, 404, "POST /v1/runs/snowflake?count=1", "Authorization: Bearer issuing-secret")
	if info := c.call(guarded, 200, "GET /v1/info", "Authorization: Bearer issuing-secret"); strings.Contains(info, "layout") {
		t.Errorf("a server without snowflake IDs names a layout: %s", info)
	}
	c.call(guarded, 404, "GET /v1/admin/workers", "Authorization: Bearer admin-secret")
	c.call(guarded, 200, "GET /v1/admin/status", "Authorization: Bearer admin-secret", "Host: ids.example")

	for path, item := range c.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			if !c.succeeded[operation] {
				t.Errorf("no good reply of %s %s was checked", method, path)
			}
			if strings.HasPrefix(path, "/v1/admin/") {
				c.call(guarded, 401, method+" "+path)
				c.call(guarded, 401, method+" "+path, "Authorization: Bearer issuing-secret")
				c.call(s, 403, method+" "+path, "Host: other.example")
				c.call(s, 403, method+" "+path, "Origin: http://other.example")
			}
		}
		// The server names its methods when it refuses another.
		for method := range strings.SplitSeq(s.Do("DELETE", strings.NewReplacer("{", "", "}", "").Replace(path), "").Header.Get("Allow"), ", ") {
			if method != "HEAD" && item.Operations()[method] == nil {
				t.Errorf("the file lacks %q of %s", method, path)
			}
		}
	}
	if strings.Contains(guarded.Log(), "-secret") {
		t.Error("a token is in the log")
	}
}

func TestAdminRoutesKeepAnotherSystemsTablePlain(t *testing.T) {
	t.Parallel()
	c := loadAPIContract(t)
	database := testserver.Shared(t, testserver.MySQL).Database(t)
	if _, err := database.DB.Exec(createLeafTable); err != nil {
		t.Fatal(err)
	}
	s := newMachine(t, "FIRN_STORE="+database.URL, "FIRN_SEGMENT_TABLE=leaf_alloc").Serve("--only", "segment")
	for _, route := range []string{"POST /v1/admin/keys/preview", "POST /v1/admin/keys"} {
		for _, setting := range []string{`"period": "day"`, `"ordered": true`, `"family": true`, `"max": 9`, `"format": "A{n}"`} {
			requireContains(t, c.call(s, 400, route+` {"key": "order", `+setting+`}`), "another system's table")
		}
	}
	const plain = ` {"key": "order", "start": 40, "step": 5, "ordered": false}`
	requireContains(t, c.call(s, 200, "POST /v1/admin/keys/preview"+plain), `"next":"40"`)
	requireContains(t, c.call(s, 201, "POST /v1/admin/keys"+plain), `"step":5`, `"next":"40"`)
	requireContains(t, c.call(s, 400, `POST /v1/admin/keys/retire {"key": "order"}`), "another system's table")
	requireContains(t, c.call(s, 200, "GET /v1/admin/keys/browse?prefix=or"), `"mark":"40"`)
}

func TestOpenAPIFileLacksNoRouteOrCode(t *testing.T) {
	c := loadAPIContract(t)
	sources, _ := filepath.Glob("../../app/server/*/*.go") // the pattern is well formed
	routed := make(map[*openapi3.PathItem]bool)
	for _, source := range sources {
		if strings.HasSuffix(source, "_test.go") {
			continue
		}
		for _, match := range regexp.MustCompile(`"(/v1/[a-z/]+)"`).FindAllStringSubmatch(repositoryFile(t, "internal/testing/e2e/"+source), -1) {
			item := c.pathItem(match[1])
			if routed[item] = true; item == nil {
				t.Errorf("%s routes %s, which the file lacks", source, match[1])
			}
		}
	}
	if len(routed) != c.spec.Paths.Len() {
		t.Errorf("the sources route %d paths and the file has %d", len(routed), c.spec.Paths.Len())
	}
	for class := service.OK + 1; int(class) < service.Classes; class++ {
		if err := c.spec.Components.Schemas["Problem"].Value.Properties["code"].Value.VisitJSON(class.String()); err != nil {
			t.Error(err)
		}
	}
}
