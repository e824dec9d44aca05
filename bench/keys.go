//go:build linux

package main

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn/firn/segment"
)

func (l *lab) allocator(url string) *segment.Allocator {
	keys := must(segment.New(l.open(url), segment.WithLogger(slog.New(slog.DiscardHandler))))
	l.atSectionEnd(func() { check(keys.Close()) })
	return keys
}

func orderedRows(l *lab) {
	const update = "UPDATE counter SET n = n + 1 WHERE id = 1 RETURNING n"
	db := l.servePostgres()
	db.run("CREATE TABLE counter (id int PRIMARY KEY, n bigint); INSERT INTO counter VALUES (1, 0)")
	check(l.allocator(db.url).Define(l.ctx, "invoice", segment.Spec{Ordered: true}))
	var urls []string
	for range 3 {
		urls = append(urls, l.serveFirn(db.url).url("/v1/segment/invoice"))
	}

	leastShare := 1.0
	spread := &contender{measure: func() sample {
		rates := make([]float64, len(urls))
		var loads sync.WaitGroup
		for i, url := range urls {
			loads.Go(func() { rates[i] = 1e9 / l.wrkWith((connections+i)/len(urls), "", url).measure().ns })
		}
		loads.Wait()
		total := rates[0] + rates[1] + rates[2]
		leastShare = min(leastShare, slices.Min(rates)/total)
		return sample{ns: 1e9 / total, allocs: -1}
	}}
	many, one := l.wrk("", urls[0]), l.wrkWith(1, "", urls[0])
	row := db.pgbench("UPDATE … RETURNING", update, connections)
	const prepared = "the same, prepared"
	l.compare(
		comparison{path: "ordered key, 50 callers", firn: many, peer: row, atLeast: 10},
		comparison{path: "ordered key, 50 callers", firn: many, peer: db.pgbench(prepared, update, connections, "-M", "prepared")},
		comparison{path: "ordered key, 50 callers on three servers", firn: spread, peer: row, atLeast: 5},
		comparison{path: "ordered key, one caller", firn: one, peer: db.pgbench(row.name, update, 1), atLeast: 0.6},
		comparison{path: "ordered key, one caller", firn: one, peer: db.pgbench(prepared, update, 1, "-M", "prepared")},
	)
	l.observe("the least share of an ordered key that one of three servers got in any round", "no server starves", "%.0f%%", 100*leastShare)
}

func kindRows(l *lab) {
	keys := l.allocator(l.servePostgres().url)
	loop := func(name, defined, used string, spec segment.Spec) *contender {
		check(keys.Define(l.ctx, defined, spec))
		return looping(name, 1, l.keyLoop(must(keys.Key(l.ctx, used))))
	}
	plain := loop("a plain key", "plain", "plain", segment.Spec{})
	l.compare(
		comparison{path: "dated key", firn: loop("", "dated", "dated", segment.Spec{Period: "day", Digits: 11}), peer: plain, atLeast: 0.8},
		comparison{path: "a family's key", firn: loop("", "tenant:", "tenant:acme", segment.Spec{Family: true}), peer: plain, atLeast: 0.8},
	)
}

// manyKeys takes the first ID of each of a million keys, through one server.
func manyKeys(l *lab) {
	const few, many = 100_000, 1_000_000
	db := l.servePostgres()
	check(l.allocator(db.url).Define(l.ctx, "tenant:", segment.Spec{Family: true}))
	server := l.serveFirn(db.url)

	began := time.Now()
	server.useKeys(0, few)
	tookFew, peakFew := time.Since(began), server.peakMB()
	server.useKeys(few, many)
	l.observe("peak memory after 100,000 and 1,000,000 new keys of a family", "flat, under 256 MB", "%.0f and %.0f MB", peakFew, server.peakMB())
	l.observe("the time for them", "no worse than in proportion", "%.0f and %.0f s", tookFew.Seconds(), time.Since(began).Seconds())
}

// useKeys speaks Redis's protocol, which leaves the most CPU to the server and its store.
func (s firnServer) useKeys(from, to int64) {
	var (
		taken   atomic.Int64
		callers sync.WaitGroup
	)
	for range connections {
		callers.Go(func() {
			conn := must(net.Dial("tcp", s.resp))
			defer conn.Close()
			replies := bufio.NewReader(conn)
			for i := from + taken.Add(1); i <= to; i = from + taken.Add(1) {
				for { // past the limit on new keys a caller is told to try again
					must(fmt.Fprintf(conn, "INCR tenant:%d\r\n", i))
					reply := must(replies.ReadString('\n'))
					if reply == ":1\r\n" {
						break
					}
					if !strings.Contains(reply, "keys a second") {
						panic(reply)
					}
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	callers.Wait()
}
