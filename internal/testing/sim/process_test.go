package sim

import (
	"context"
	"log/slog"
	"time"

	"github.com/firn/firn/store"
)

// cancelled makes a call for IDs return at once where it would wait.
var cancelled = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// A process is one life of a program. Its goroutines wake only when the scheduler says so.
type process struct {
	world *world
	id    int
	life  context.Context
	end   context.CancelFunc
	dead  bool
	tasks int64

	readAt   map[string]time.Duration // when the store last served it each record
	lastRead map[string]store.Record  // and what it served

	pausedUntil time.Duration
	brokenCalls int // that a store's loss of writes has cut off

	readsAreFresh bool
}

func (w *world) newProcess() *process {
	p := &process{world: w, id: len(w.processes) + 1, readAt: map[string]time.Duration{}, lastRead: map[string]store.Record{}}
	p.life, p.end = context.WithCancel(context.Background())
	w.processes = append(w.processes, p)
	return p
}

// kill ends the process. Writes that it has sent may still land, but nothing else that it does counts.
func (p *process) kill() {
	p.dead = true
	p.end()
}

func (p *process) note(what string, numbers ...int64) { p.world.note(p, what, numbers...) }

func (p *process) post(label string, order int64, do func()) {
	p.world.post(message{p, label, order, do})
}

func (p *process) awake() bool { return !p.dead && p.world.now() >= p.pausedUntil }

func (p *process) pause(d time.Duration) { p.pausedUntil = max(p.pausedUntil, p.world.now()+d) }

// whenAwake calls do now, or after the pause. What piled up during a pause runs in any order.
func (p *process) whenAwake(do func()) {
	switch w := p.world; {
	case p.awake():
		do()
	case !p.dead:
		p.after(p.pausedUntil-w.now()+w.between(0, time.Millisecond), do)
	}
}

func (p *process) after(d time.Duration, do func()) {
	p.world.after(d, func() { p.whenAwake(do) })
}

// spawn runs work, which may block, in a goroutine of the process, and then gives its error to the scheduler.
func (p *process) spawn(work func() error, then func(error)) {
	p.tasks++
	task := p.tasks
	go func() {
		err := work()
		p.post("return", task, func() { then(err) })
	}()
}

// yield blocks the calling goroutine until the scheduler comes round to it.
func (p *process) yield(label string) {
	resume := make(chan struct{})
	p.post("yield "+label, 0, func() { p.after(0, func() { close(resume) }) })
	select {
	case <-resume:
	case <-p.life.Done():
	}
}

// logger hands the process's errors, which are its alarms, to the scheduler.
func (p *process) logger(alarm func(attrs map[string]slog.Value)) *slog.Logger {
	return slog.New(alarmHandler{p, alarm})
}

type alarmHandler struct {
	process *process
	alarm   func(map[string]slog.Value)
}

func (alarmHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}
func (h alarmHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h alarmHandler) WithGroup(string) slog.Handler      { return h }

func (h alarmHandler) Handle(_ context.Context, r slog.Record) error {
	attrs := map[string]slog.Value{}
	for attr := range r.Attrs {
		attrs[attr.Key] = attr.Value
	}
	h.process.post("alarm", 0, func() { h.alarm(attrs) })
	return nil
}
