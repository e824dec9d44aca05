//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/proto"

	"github.com/firn/firn/internal/firnpb"
)

const (
	unreadClients  = 5000
	unreadRequests = 8 // of each client
	unreadCount    = 100_000
	unreadTime     = 10 * time.Second
)

func unreadPlain(l *lab) { l.unreadRows(false) }
func unreadTLS(l *lab)   { l.unreadRows(true) }

// unreadRows has a crowd of clients ask at the same moment and never read, beside one that reads.
func (l *lab) unreadRows(secure bool) {
	for _, protocol := range protocols {
		// A wide generator keeps the layout from being what holds the crowd back.
		server := l.serveCapped(secure, "--width", "16")
		greeting, requests := unreadBytes(protocol)
		crowd := make([]net.Conn, unreadClients)
		var dialing sync.WaitGroup
		for first := range 4 {
			dialing.Go(func() {
				for i := first; i < len(crowd); i += 4 {
					if conn, err := server.dial(protocol); err == nil { // or else the watchdog has struck
						crowd[i] = conn
						_, _ = io.WriteString(conn, greeting)
					}
				}
			})
		}
		dialing.Wait()
		for _, conn := range crowd {
			if conn != nil {
				server.clients = append(server.clients, conn)
				_, _ = io.WriteString(conn, requests)
			}
		}
		reader, one := &load{ask: server.asking(protocol, unreadCount), perSecond: 5}, singles(server, protocol)
		l.together(server, unreadTime, reader, one)
		if secure {
			protocol += " with TLS"
		}
		l.observe(fmt.Sprintf("%s, %d clients that leave %d replies of %d IDs unread", protocol, unreadClients, unreadRequests, unreadCount),
			"under 256 MB; others are served", "%s; a client that reads as many: %s; one ID: %s", server.memory(), reader.waits(), one.waits())
	}
}

// unreadBytes returns what such a client sends when it connects, and then. It asks for a key's IDs where it can, since those come fastest.
func unreadBytes(protocol string) (greeting, requests string) {
	switch protocol {
	case "HTTP":
		return httpRequest("GET /healthz"), strings.Repeat(httpRequest(fmt.Sprintf("GET /v1/segment/%s?count=%d", benchKey, unreadCount)), unreadRequests)
	case "Redis protocol":
		return "PING\r\n", strings.Repeat(fmt.Sprintf("SNOWFLAKE %d\r\n", unreadCount), unreadRequests)
	}
	var frames, fields bytes.Buffer
	framer, encoder := http2.NewFramer(&frames, nil), hpack.NewEncoder(&fields)
	check(framer.WriteSettings())
	greeting = http2.ClientPreface + string(frames.Next(frames.Len()))
	message := must(proto.Marshal(&firnpb.SegmentRequest{Key: benchKey, Count: new(int32(unreadCount))}))
	for i := range uint32(unreadRequests) {
		fields.Reset()
		for _, field := range [][2]string{
			{":method", "POST"}, {":scheme", "http"}, {":authority", "firn"}, {":path", firnpb.IDService_Segment_FullMethodName}, {"content-type", "application/grpc"},
		} {
			check(encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}))
		}
		check(framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 2*i + 1, BlockFragment: fields.Bytes(), EndHeaders: true}))
		check(framer.WriteData(2*i+1, true, append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)))
	}
	return greeting, frames.String()
}
