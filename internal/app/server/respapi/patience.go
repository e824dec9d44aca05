package respapi

import (
	"context"
	"time"

	"github.com/firn/firn/internal/app/server/service"
)

// A connection's commands run one at a time. If each waited for a store that is down, the last
// of a pipeline would be answered after minutes. So once one has failed for want of the store,
// those that came with it keep its deadline. They are still served if their IDs are in memory.
type patience struct {
	failed   context.Context // the deadline of that command, or nil
	moreCame bool            // the last read filled the buffer, so the next may be of the same pipeline
}

func (p *patience) deadline(svc *service.Service) context.Context {
	if p.failed != nil {
		return p.failed
	}
	return svc.Deadline()
}

func (p *patience) noteFailure(deadline context.Context, err error) {
	if service.Classify(err) == service.Unavailable {
		p.failed = deadline
	}
}

// noteRead gives new commands their full time. A client that always fills the buffer gets it too, a second past the deadline.
func (p *patience) noteRead(filled bool) {
	if p.failed != nil {
		if end, _ := p.failed.Deadline(); !p.moreCame || time.Since(end) > time.Second {
			p.failed = nil
		}
	}
	p.moreCame = filled
}
