package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress is a bar on a terminal, and a line for each tenth in a log.
type progress struct {
	out         io.Writer
	total, done int64
	bar         *progressbar.ProgressBar
}

func (p *progress) add(rows int64) {
	before := p.done
	p.done += rows
	shown := min(p.done, p.total) // writers may have added rows
	if file, ok := p.out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		if shown*10/p.total > before*10/p.total {
			fmt.Fprintf(p.out, "%3d%% (%d/%d)\n", shown*100/p.total, shown, p.total)
		}
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total, progressbar.OptionSetWriter(p.out), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(30))
	}
	_ = p.bar.Set64(shown) // a bar that cannot be drawn is no reason to stop
}

func (p *progress) end() {
	if p.bar != nil {
		fmt.Fprintln(p.out)
	}
}

// stages shows the progress of one stage after another.
type stages struct {
	out   io.Writer
	stage string
	shown *progress
}

// A stage with fewer records than this is over too soon to need more than its heading.
const fewRecords = 100

// report is a [records.Progress].
func (s *stages) report(stage string, done, total int) {
	if stage != s.stage || done == 1 {
		s.end()
		fmt.Fprintf(s.out, "  %s: %s\n", stage, count(total, "record"))
		s.stage, s.shown = stage, &progress{out: s.out, total: int64(total)}
	}
	if total >= fewRecords {
		s.shown.add(int64(done) - s.shown.done)
	}
}

func (s *stages) end() {
	if s.shown != nil {
		s.shown.end()
	}
	s.stage, s.shown = "", nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
