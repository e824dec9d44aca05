package doctor

import (
	"context"
	"fmt"
	"log/slog"
)

// logger turns each warning that a starting server would log into a finding.
func (e *exam) logger(check, subject string) *slog.Logger {
	return slog.New(warningHandler{e.on(check, subject)})
}

// A warningHandler drops a logger's own attributes, which only say again what the subject is.
type warningHandler struct{ reporter reporter }

func (warningHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}
func (h warningHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h warningHandler) WithGroup(string) slog.Handler      { return h }

func (h warningHandler) Handle(_ context.Context, record slog.Record) error {
	message, fix := splitAdvice(record.Message, "make sure that this is what you mean")
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Key == "fix" {
			fix = attr.Value.String()
		} else {
			message += fmt.Sprintf(" (%s: %s)", attr.Key, attr.Value)
		}
		return true
	})
	h.reporter.warn(message, fix)
	return nil
}

func (e *exam) checkSettings() {
	for _, warning := range e.cfg.Warnings {
		e.on(checkSettings, "").warn(splitAdvice(warning, "correct the setting, or remove it"))
	}
}
