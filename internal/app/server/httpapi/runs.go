package httpapi

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/segment"
)

type runsReply struct {
	Space      string       `json:"space"`
	Runs       []run        `json:"runs"`
	FreshForMs *int64       `json:"fresh_for_ms,omitempty"`
	Settings   *keySettings `json:"settings,omitempty"`
}

type run struct {
	First  firn.ID `json:"first"`
	Count  int     `json:"count"`
	Stride int64   `json:"stride,string"`
}

type keySettings struct {
	Step    int64  `json:"step"` // 0 for an ordered key
	Max     int64  `json:"max,string,omitempty"`
	Period  string `json:"period,omitempty"`
	Digits  int    `json:"digits,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Format  string `json:"format,omitempty"`
	Ordered bool   `json:"ordered,omitempty"`
}

func settingsOf(s segment.Spec) *keySettings {
	return &keySettings{s.Step, s.Max, s.Period, s.Digits, s.Zone, s.Format, s.Ordered}
}

// serveClient answers a route of the clients that hold IDs in memory.
func (s *Server) serveClient(ctx *fasthttp.RequestCtx, method string, answer func(*service.Request, *fasthttp.Args) (any, error)) {
	if !Allow(ctx, method) {
		return
	}
	request, deadline := s.svc.Begin(service.HTTP), s.svc.Deadline()
	var reply any
	err := s.checkToken(ctx, &request)
	if err == nil {
		reply, err = answer(&request, ctx.QueryArgs())
	}
	var hold *admission.Hold
	if runs, ok := reply.(runsReply); ok && err == nil {
		hold, err = s.svc.Account(ctx.Conn()).Hold(deadline, len(runs.Runs)*service.RunBytes)
	}
	if err == nil {
		WriteJSON(ctx, fasthttp.StatusOK, reply)
		s.chargeBody(ctx)
		hold.Release()
	} else {
		p := problemOf(err)
		p.Refusal = service.RefusalOf(err)
		p.write(&ctx.Response)
	}
	request.End(err)
}

func (s *Server) snowflakeRuns(request *service.Request, query *fasthttp.Args) (any, error) {
	count, minCount, err := readCounts(query)
	if err == nil {
		count, err = request.Admit(access.Want{Snowflake: true, Least: minCount, Most: count})
	}
	if err != nil {
		return nil, err
	}
	runs, err := s.svc.SnowflakeRuns(count, minCount)
	request.Gave(service.CountIDs(runs))
	reply := runsReply{Space: s.svc.Space()}
	for _, r := range runs {
		reply.Runs = append(reply.Runs, run(r))
	}
	return reply, err
}

func (s *Server) segmentRuns(request *service.Request, query *fasthttp.Args) (any, error) {
	count, minCount, err := readCounts(query, "key", "previous_end", "previous_space")
	if err != nil {
		return nil, err
	}
	end, err := readWhole(query, "previous_end", 64, 0)
	if err == nil {
		count, err = request.Admit(access.Want{Key: query.Peek("key"), Least: minCount, Most: count})
	}
	if err != nil {
		return nil, err
	}
	taken, err := s.svc.Ranges().Next(service.RangeRequest{
		Key: string(query.Peek("key")), Count: count, MinCount: minCount, HeedsFreshness: true,
		Previous: service.PreviousRange{
			End:     firn.ID(end),
			Foreign: query.Has("previous_space") && string(query.Peek("previous_space")) != s.svc.Space(),
		},
	})
	request.Gave(taken.Count)
	return runsReply{s.svc.Space(), []run{{taken.First, taken.Count, 1}}, taken.FreshForMs(), settingsOf(taken.Spec)}, err
}

// readCounts reads count and min_count. It refuses any name but those and the others, since
// a misspelt one would change which IDs are used up, or make another space's range halt a key.
func readCounts(query *fasthttp.Args, others ...string) (count, minCount int, err error) {
	known := append(others, "count", "min_count")
	for name := range query.All() {
		if !slices.Contains(known, string(name)) {
			return 0, 0, fmt.Errorf("%w: this route takes %s, not %.40q", firn.ErrInvalid, strings.Join(known, ", "), name)
		}
	}
	if !query.Has("count") {
		return 0, 0, fmt.Errorf("%w: the query needs a count, as in ?count=1000", firn.ErrInvalid)
	}
	most, err := readWhole(query, "count", 32, 0)
	if err != nil {
		return 0, 0, err
	}
	least, err := readWhole(query, "min_count", 32, most)
	return int(most), int(least), err
}

func readWhole(query *fasthttp.Args, name string, bits int, absent int64) (int64, error) {
	if !query.Has(name) {
		return absent, nil
	}
	text := string(query.Peek(name))
	n, err := strconv.ParseUint(text, 10, bits-1)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%w: %s %.40s is too large", firn.ErrInvalid, name, text)
	} else if err != nil {
		return 0, fmt.Errorf("%w: %s must be a whole number, not %.40q", firn.ErrInvalid, name, text)
	}
	return int64(n), nil
}
