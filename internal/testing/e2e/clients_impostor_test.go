package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/firn/firn/internal/firnpb"
)

// An impostor poses as a server, over HTTP and gRPC, to give replies that no real one would.
type impostor struct {
	firnpb.UnimplementedIDServiceServer
	endpoint
	space  string
	asked  atomic.Int64
	script atomic.Pointer[impostorScript]
}

// An impostorScript gives the reply to a request for up to count IDs: as runs, or else as raw HTTP.
type impostorScript struct {
	runs func(count int32) *firnpb.RunsResponse
	raw  http.HandlerFunc
}

func startImpostor(t *testing.T, space string, script impostorScript) *impostor {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	i := &impostor{space: space}
	i.script.Store(&script)
	web, rpc := httptest.NewServer(i), grpc.NewServer()
	firnpb.RegisterIDServiceServer(rpc, i)
	serving := health.NewServer()
	serving.SetServingStatus(firnpb.IDService_ServiceDesc.ServiceName, healthpb.HealthCheckResponse_SERVING)
	healthpb.RegisterHealthServer(rpc, serving)
	go func() { _ = rpc.Serve(listener) }() // a failure shows in the calls
	t.Cleanup(func() {
		rpc.Stop()
		web.CloseClientConnections()
		web.Close()
	})
	i.endpoint = endpoint{web.URL, listener.Addr().String()}
	return i
}

func (i *impostor) Runs(_ context.Context, req *firnpb.RunsRequest) (*firnpb.RunsResponse, error) {
	i.asked.Add(1)
	reply := i.script.Load().runs(req.Count)
	reply.Space = i.space
	if req.Key != nil && reply.Settings == nil {
		reply.Settings = &firnpb.KeySettings{Step: 1000}
	}
	return reply, nil
}

func (i *impostor) Range(ctx context.Context, req *firnpb.RangeRequest) (*firnpb.RangeResponse, error) {
	runs, err := i.Runs(ctx, &firnpb.RunsRequest{Key: &req.Key, Count: req.Count})
	reply := &firnpb.RangeResponse{Space: runs.Space, FreshForMs: runs.FreshForMs, Settings: runs.Settings}
	if len(runs.Runs) == 1 && runs.Runs[0].Stride == 1 { // any other has no form as a range
		reply.First, reply.Count = runs.Runs[0].First, runs.Runs[0].Count
	}
	return reply, err
}

func (i *impostor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Firn-Space", i.space)
	w.Header().Set("Content-Type", "application/json")
	if raw := i.script.Load().raw; raw != nil {
		i.asked.Add(1)
		raw(w, r)
		return
	}
	count, _ := strconv.ParseInt(r.FormValue("count"), 10, 32)
	req := &firnpb.RunsRequest{Count: int32(count)}
	if key := r.FormValue("key"); key != "" {
		req.Key = &key
	}
	reply, _ := i.Runs(r.Context(), req)
	type object = map[string]any
	runs := []object{}
	for _, run := range reply.Runs {
		runs = append(runs, object{"first": fmt.Sprint(run.First), "count": run.Count, "stride": fmt.Sprint(run.Stride)})
	}
	body := object{"space": i.space, "runs": runs, "added_later": []any{object{"a": nil}, -1.5e3, "\"\u2028é"}}
	if reply.FreshForMs != nil {
		body["fresh_for_ms"] = *reply.FreshForMs
	}
	if reply.Settings != nil {
		body["settings"] = reply.Settings // its tags are the names that HTTP has
	}
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
