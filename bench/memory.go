//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn/client"
	"github.com/firn/firn/segment"
)

// settle lets a server finish what a load has started before its memory is read.
const settle = time.Second

func memoryUse(l *lab) {
	const growth = "grows no faster than the count"
	server := l.serveFirn(l.newStoreURL())
	time.Sleep(settle)
	l.observe("resident memory, idle", "under 40 MB", "%.1f MB", server.residentMB())

	keys := must(segment.New(l.open(server.storeURL)))
	few, many := residentAt(server, 1000, 10_000, func(i int) {
		key := "key" + strconv.Itoa(i)
		check(keys.Create(l.ctx, key, 1, segment.DefaultStep))
	}, func(i int) { get(server.url("/v1/segment/key" + strconv.Itoa(i))) })
	l.observe("with 1,000 and 10,000 keys in use", growth, "%.1f and %.1f MB", few, many)

	server = l.serveFirn(l.newStoreURL())
	few, many = residentAt(server, 500, 5000, func(int) {}, func(int) {
		conn := must(net.Dial("tcp", server.http))
		l.atSectionEnd(func() { check(conn.Close()) })
		must(io.WriteString(conn, "GET /v1/snowflake HTTP/1.1\r\nHost: firn\r\n\r\n"))
		reply := must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // closed on the next line
		if check(reply.Body.Close()); reply.StatusCode != http.StatusOK {
			panic(reply.Status)
		}
	})
	l.observe("with 500 and 5,000 HTTP connections", growth, "%.1f and %.1f MB", few, many)
}

// residentAt returns the server's memory after few uses, and after many.
func residentAt(server firnServer, few, many int, prepare, use func(i int)) (atFew, atMany float64) {
	grow := func(from, to int) float64 {
		for i := from; i < to; i++ {
			prepare(i)
		}
		for i := from; i < to; i++ {
			use(i)
		}
		time.Sleep(settle)
		return server.residentMB()
	}
	return grow(0, few), grow(few, many)
}

// soak keeps up all three protocols, with connections that come and go, and
// compares the second fifth of the run with the last.
func soak(l *lab) {
	server := l.serveFirnWithKey()
	var memory, goroutines []float64
	requests := 0
	for start := time.Now(); time.Since(start) < l.soakFor; {
		remote := must(client.New([]string{server.grpc}))
		redis := must(net.Dial("tcp", server.resp))
		replies := bufio.NewReader(redis)
		for range 500 {
			get(server.url("/v1/snowflake"))
			get(server.url("/v1/segment/" + benchKey + "?count=1000"))
			must(remote.NextID(l.ctx))
			must(fmt.Fprintf(redis, "INCR %s\r\n", benchKey))
			if reply := must(replies.ReadString('\n')); reply[0] != ':' {
				panic(reply)
			}
			requests += 4
			time.Sleep(time.Millisecond)
		}
		memory = append(memory, server.residentMB())
		goroutines = append(goroutines, figure(`\ngo_goroutines (\d+)`, get(server.url("/metrics"))))
		check(remote.Close())
		check(redis.Close())
		http.DefaultClient.CloseIdleConnections()
	}
	fifth := len(memory) / 5
	if fifth == 0 {
		log.Println("the soak is too short to show anything")
		return
	}
	l.observe(fmt.Sprintf("soak of %s, %d requests", l.soakFor, requests), "flat",
		"memory %.1f then %.1f MB (most %.1f); goroutines %.0f then %.0f (most %.0f)",
		median(memory[fifth:2*fifth]), median(memory[4*fifth:]), slices.Max(memory),
		median(goroutines[fifth:2*fifth]), median(goroutines[4*fifth:]), slices.Max(goroutines))
}
