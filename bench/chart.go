//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// drawChart draws each ratio that has a target as a bar from 1, on a logarithmic scale, with a tick at the target.
func drawChart(results []result) []byte {
	results = slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.atLeast == 0 })
	const width, rowHeight, top, labelEnd, one, perDoubling = 1130, 18, 52, 620, 750, 62
	x := func(ratio float64) float64 { return one + perDoubling*math.Log2(min(max(ratio, 0.25), 32)) }
	height := top + rowHeight*len(results) + 10

	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#1f2937">`+"\n", width, height)
	fmt.Fprintf(&b, `<rect width="%d" height="%d" fill="#fff"/>`+"\n", width, height)
	b.WriteString(`<text x="10" y="20" font-size="14" font-weight="bold">Firn's speed as a multiple of its peer's. A black tick is the target; an orange bar misses it.</text>` + "\n")
	for ratio := 0.25; ratio <= 32; ratio *= 2 {
		fmt.Fprintf(&b, `<path d="M%.0f %dV%d" stroke="#e5e7eb"/><text x="%.0f" y="%d" text-anchor="middle">%g×</text>`+"\n", x(ratio), top-4, height-6, x(ratio), top-9, ratio)
	}
	for i, r := range results {
		y, colour := top+rowHeight*i, "#2b7bba"
		if r.missed() {
			colour = "#e8862a"
		}
		from, to := min(x(1), x(r.ratio)), max(x(1), x(r.ratio))
		fmt.Fprintf(&b, `<text x="%d" y="%d" text-anchor="end">%s <tspan fill="#6b7280">beside %s</tspan></text>`, labelEnd, y+11, html.EscapeString(r.path), html.EscapeString(r.peer.name))
		fmt.Fprintf(&b, `<rect x="%.1f" y="%d" width="%.1f" height="13" fill="%s"/>`, from, y, max(to-from, 1), colour)
		fmt.Fprintf(&b, `<path d="M%.1f %dv15" stroke="#000" stroke-width="1.5"/>`, x(r.atLeast), y-1)
		to = max(to, x(r.atLeast))
		fmt.Fprintf(&b, `<text x="%.1f" y="%d">%.2f</text>`+"\n", to+5, y+11, r.ratio)
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}
