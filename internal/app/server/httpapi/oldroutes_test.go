package httpapi

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/segment"
)

func TestOldRoutes(t *testing.T) {
	f := start(t, config.Config{}, nil)
	for i, line := range []string{
		"GET /snowflake/seg/order", "PUT /snowflake/seg/order?count=5", "GET /api/segment/get/order", "DELETE /api/segment/get/order/",
		"GET //api/segment//get/order", "GET //snowflake/seg/order/",
	} {
		f.send(line).isIDs(t, "text/plain", fmt.Sprint(2*i+1))
		f.send(line, "Accept: application/json").isIDs(t, typeJSON, fmt.Sprint(2*i+2))
	}
	for _, line := range []string{"POST /snowflake/snow", "GET /snowflake/snow/", "GET /api/snowflake/get/ignored", "GET //api/snowflake/get/"} {
		f.send(line, "Accept: */*").isIDs(t, "text/plain", `\d+`)
		f.send(line, "Accept: application/cbor", "Accept: application/json").isIDs(t, typeJSON, `\d+`)
	}
	f.send("GET /api/snowflake/get/ignored.json").isIDs(t, typeJSON, `\d+`)
	f.send("GET /snowflake/seg/absent").isProblem(t, 404, "unknown_key", "absent")
	f.send("GET /api/segment/get/order.item").isProblem(t, 404, "unknown_key", "order.item") // only leaf_alloc is read as Leaf reads it
	for _, path := range []string{"/api/segment/get", "/api/segment/getorder", "/snowflake/snowy", "/snowflake/snow/x", "/dbs"} {
		f.send("GET "+path).isProblem(t, 404, "no_route", "")
	}
}

func leafFixture(t *testing.T, cfg config.Config) fixture {
	cfg.SegmentTable = config.LeafTable
	f := start(t, cfg, nil)
	for key, first := range map[string]int64{"order.item": 1000, "com.shop": 2000, "订单": 3000} {
		if err := f.svc.DefineKey(key, segment.Spec{Start: first, Step: 1_000_000}); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func TestKeysAsLeafReadsThem(t *testing.T) {
	f := leafFixture(t, config.Config{FromLeafFile: true})
	for _, test := range []struct{ key, want string }{
		{"order.do", "1"}, {"order.do", "2"}, {"order;jsessionid=1", "3"}, {"/order//", "4"}, {"order%2Etxt", "5"}, {"order.", "6"},
		{"order.item/", "1000"}, {"order.item.do", "1001"},
		{"com.shop", "2000"}, {"com.shop.order", "2001"}, {"com.shop/", "2002"},
		{"%E8%AE%A2%E5%8D%95.do;a", "3000"},
	} {
		f.send("GET /api/segment/get/"+test.key).isIDs(t, "text/plain", test.want)
	}
	f.send("GET /api/segment/get/order.json").isIDs(t, typeJSON, "7")
	f.send("GET /api/segment/get/order.do/").isProblem(t, 404, "unknown_key", "order.do")
	f.send("GET /api/segment/get/absent.do").isProblem(t, 404, "unknown_key", "absent.do")
	f.send("GET /snowflake/seg/order.do").isProblem(t, 404, "unknown_key", "order.do")
	f.send("GET /api/segment/get/order.item").isProblem(t, 400, "invalid", `both "order.item" and "order"`)

	leafFixture(t, config.Config{}).send("GET /api/segment/get/order.item").isIDs(t, "text/plain", "1000")
}

func TestOldRoutesAllocateNothing(t *testing.T) {
	f := leafFixture(t, config.Config{})
	for _, path := range []string{"/snowflake/seg/order", "/api/snowflake/get/x", "/api/segment/get/order.do", "/api/segment/get/com.shop"} {
		f.allocatesNothing(path, "Accept", "text/plain;q=0.5, application/json, application/*+json")
	}
}

func TestDecodingAsLeaf(t *testing.T) {
	const id = "1256557484213448722"
	local := time.UnixMilli(1588421624602).Format("2006-01-02 15:04:05") + ".602"
	want := regexp.QuoteMeta(`{"workerId":"619","sequenceId":"18","timestamp":"1588421624602(` + local + `)"}`)
	leaf := config.LeafLayout()
	for _, cfg := range []config.Config{{Layout: &leaf}, {Only: config.Segment}} {
		f := start(t, cfg, nil)
		f.send("GET /decodeSnowflakeId?snowflakeId="+id).isIDs(t, typeJSON, want)
		f.send("POST /decodeSnowflakeId/", "Content-Type: application/x-www-form-urlencoded", "", "snowflakeId="+id).isIDs(t, typeJSON, want)
		f.send("GET /decodeSnowflakeId?snowflakeId=abc").isProblem(t, 400, "invalid", "snowflakeId")
		f.send("GET /decodeSnowflakeId?snowflakeId=9223372036854775808").isProblem(t, 400, "invalid", "snowflakeId")
		f.send("GET /decodeSnowflakeId").isProblem(t, 400, "invalid", "snowflakeId")
	}
	start(t, config.Config{}, nil).send("GET /decodeSnowflakeId?snowflakeId=0").isIDs(t, typeJSON, `.*"1577836800000\(.*`)
}

func TestLeafsPagesLeadToTheDashboard(t *testing.T) {
	f := start(t, config.Config{}, nil)
	for _, path := range []string{"/cache", "/db", "/db/"} {
		if r := f.send("GET " + path); r.status != 302 || r.header.Get("Location") != "/#keys" {
			t.Errorf("%s: got %v", path, r)
		}
	}
}
