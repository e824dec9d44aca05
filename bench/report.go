//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
)

func (l *lab) report() string {
	var b strings.Builder
	cpu := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo")))[1]
	fmt.Fprintf(&b, "%s, %d cores, %s, %d rounds\n", cpu, runtime.NumCPU(), runtime.Version(), l.rounds)
	if len(l.results) > 0 {
		b.WriteString("\n| path | Firn | allocs | beside | peer | ratio (range) | target |\n|---|--:|--:|---|--:|--:|---|\n")
	}
	for _, r := range l.results {
		allocs, target := "", ""
		if r.allocs >= 0 {
			allocs = fmt.Sprintf("%.0f", r.allocs)
		}
		if r.atLeast > 0 {
			target = fmt.Sprintf("≥ %.2g", r.atLeast)
		}
		if r.missed() {
			target += " **missed**"
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %.2f (%.2f–%.2f) | %s |\n",
			r.path, formatNs(r.firnNs), allocs, r.peer.name, formatNs(r.peerNs), r.ratio, r.lowest, r.highest, target)
	}
	if len(l.observations) > 0 {
		b.WriteString("\n| measure | result | target |\n|---|---|---|\n")
	}
	for _, o := range l.observations {
		fmt.Fprintf(&b, "| %s | %s | %s |\n", o.what, o.value, o.target)
	}
	return b.String()
}

func formatNs(ns float64) string {
	switch {
	case ns >= 1e6:
		return fmt.Sprintf("%.2f ms", ns/1e6)
	case ns >= 1e3:
		return fmt.Sprintf("%.2f µs", ns/1e3)
	}
	return fmt.Sprintf("%.1f ns", ns)
}
