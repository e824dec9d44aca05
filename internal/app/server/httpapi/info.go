package httpapi

import (
	"github.com/valyala/fasthttp"

	"github.com/firn/firn/internal/app/server/service"
)

type infoReply struct {
	Space    string       `json:"space"`
	Ready    bool         `json:"ready"`
	Layout   *layoutInfo  `json:"layout,omitempty"`
	Settings *keySettings `json:"settings,omitempty"`
}

type layoutInfo struct {
	Spec    string  `json:"spec"`
	EpochMs int64   `json:"epoch_ms"`
	TickMs  int64   `json:"tick_ms"`
	Fields  []field `json:"fields"`
}

type field struct {
	Name string `json:"name"`
	Bits int    `json:"bits"`
}

func (s *Server) info(request *service.Request, query *fasthttp.Args) (any, error) {
	reply := infoReply{Space: s.svc.Space(), Ready: s.svc.Ready() == nil}
	if query.Has("key") {
		if err := admit(request, origin{segment: true, key: query.Peek("key")}, 0); err != nil {
			return nil, err
		}
		key, err := s.svc.Key(query.Peek("key"))
		if err != nil {
			return nil, err
		}
		reply.Settings = settingsOf(key.Spec())
	}
	if s.svc.IssuesSnowflakes() {
		layout := s.svc.Layout()
		reply.Layout = &layoutInfo{Spec: layout.Spec(), EpochMs: layout.Epoch().UnixMilli(), TickMs: layout.Tick().Milliseconds()}
		for _, f := range layout.Fields() {
			reply.Layout.Fields = append(reply.Layout.Fields, field(f))
		}
	}
	return reply, nil
}
