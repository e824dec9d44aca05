//go:build linux

// Command bench measures Firn beside its peers and prints the tables of
// docs/performance.md. Run it from this folder, on an otherwise idle machine:
//
//	go run .
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// A section is one part of the report, which -only can select.
type section struct {
	name string
	run  func(*lab)
}

var sections = []section{
	{"inprocess", inProcess}, {"cpu", burstCPU}, {"batch", batches}, {"text", textForms},
	{"http", httpRows}, {"resp", respRows}, {"grpc", grpcRows},
	{"overload-default", overloadDefault}, {"overload-slow", overloadSlowLayouts}, {"overload-mixed", overloadMixed},
	{"overload-unread", unreadPlain}, {"overload-tls", unreadTLS},
	{"ordered", orderedRows}, {"kinds", kindRows}, {"family", manyKeys},
	{"accuracy", timestampAccuracy}, {"refill", refillLatency}, {"start", startTime}, {"memory", memoryUse}, {"soak", soak},
}

func main() {
	log.SetFlags(0)
	var l lab
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	only := flag.String("only", "", "run the sections that match this `regexp`: "+strings.Join(names, ", "))
	chart := flag.String("chart", "", "draw the comparisons into this SVG `file`")
	peer := flag.String("peer", "", "serve as a peer on the address given as the argument; the benchmark calls itself this way")
	flag.StringVar(&l.binary, "firn", "", "measure this `binary` in place of a fresh build")
	flag.IntVar(&l.rounds, "rounds", 11, "rounds of each comparison")
	flag.DurationVar(&l.soakFor, "soak", 10*time.Minute, "length of the soak")
	flag.Parse()
	if *peer != "" {
		log.Fatal(servePeer(*peer, flag.Arg(0)))
	}
	wanted, err := regexp.Compile(*only)
	if err != nil || l.rounds < 1 {
		log.Fatal("-only takes a regular expression, and -rounds 1 or more")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l.ctx, l.dir = ctx, must(os.MkdirTemp("", "firn-bench"))
	defer os.RemoveAll(l.dir)
	for _, s := range sections {
		if wanted.MatchString(s.name) && ctx.Err() == nil {
			log.Println("measuring", s.name)
			l.runSection(s)
		}
	}
	fmt.Print(l.report())
	if *chart != "" {
		check(os.WriteFile(*chart, drawChart(l.results), 0o644))
	}
}

// A benchmark has no use for half a result, so any error ends it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
