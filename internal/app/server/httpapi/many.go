package httpapi

import (
	"bytes"
	"slices"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/admission"
	"github.com/firn/firn/internal/batch"
)

const (
	textBytes = len(`"9223372036854775807",`)
	idBytes   = 8 + textBytes // as a number and as text

	// The buffers of a reply of up to pooledCount IDs are used again.
	pooledCount = 1000
)

// A body is a reply that holds memory of the budget until it is sent. As a stream it
// is closed at that moment, and no connection keeps a buffer of its size.
type body struct {
	bytes.Reader
	ids  []firn.ID
	text []byte
	hold *admission.Hold
}

var bodies = sync.Pool{New: func() any { return new(body) }}

// Close gives the memory back.
func (b *body) Close() error {
	b.hold.Release()
	if b.hold = nil; cap(b.ids) > 0 && cap(b.text) <= pooledCount*idBytes {
		bodies.Put(b)
	}
	return nil
}

func (b *body) send(ctx *fasthttp.RequestCtx) {
	if len(b.text) <= admission.FreeBytes {
		ctx.Response.SetBody(b.text)
		b.Close()
		return
	}
	b.Reset(b.text)
	b.hold.Ready()
	ctx.SetBodyStream(b, len(b.text))
}

func (s *Server) writeMany(ctx *fasthttp.RequestCtx, format *listFormat, from origin, count int) (err error) {
	b := bodies.Get().(*body)
	var labels []string
	if from.segment {
		labels, err = s.takeSegment(ctx, b, from.key, count, format == jsonList)
	} else {
		err = s.takeSnowflakes(ctx, b, count)
	}
	if err != nil {
		b.Close()
		return err
	}
	setHeaders(ctx, format.contentType)
	b.text = format.append(slices.Grow(b.text[:0], (count+1)*textBytes), b.ids, labels)
	b.send(ctx)
	return nil
}

func (s *Server) takeSnowflakes(ctx *fasthttp.RequestCtx, b *body, count int) (err error) {
	if count*idBytes <= admission.FreeBytes {
		b.ids, err = s.svc.AppendSnowflakes(b.ids[:0], count)
		return err
	}
	runs, hold, err := s.svc.Snowflakes(s.svc.Deadline(), count, s.svc.Account(ctx.Conn()), idBytes)
	b.ids, b.hold = batch.AppendIDs(b.ids[:0], runs), hold
	return err
}

// takeSegment holds the memory first, so that a refusal leaves no gap.
func (s *Server) takeSegment(ctx *fasthttp.RequestCtx, b *body, name []byte, count int, labelled bool) (_ []string, err error) {
	if !labelled && count*idBytes <= admission.FreeBytes {
		b.ids, err = s.svc.AppendSegment(b.ids[:0], name, count)
		return nil, err
	}
	key, err := s.svc.KeyFor(name, count)
	if err != nil {
		return nil, err
	}
	each := idBytes
	if labelled {
		each += key.LabelBytes()
	}
	if b.hold, err = s.svc.Account(ctx.Conn()).Hold(key.Context(), count*each); err != nil {
		return nil, err
	}
	if b.ids, err = key.AppendIDs(b.ids[:0], count); err != nil || !labelled {
		return nil, err
	}
	return key.Labels(b.ids...), nil
}

// chargeBody counts a large reply that held no memory first, such as a page of the dashboard.
func (s *Server) chargeBody(ctx *fasthttp.RequestCtx) {
	if !ctx.Response.IsBodyStream() && len(ctx.Response.Body()) > admission.FreeBytes {
		text := ctx.Response.Body()
		ctx.Response.SwapBody(nil) // so the connection neither keeps nor reuses the buffer
		(&body{text: text, hold: s.svc.Account(ctx.Conn()).Charge(cap(text))}).send(ctx)
	}
}
