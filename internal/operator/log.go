package operator

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
)

// NewLog returns the log of a process that stops when ctx ends. From then on, what follows from the stop itself is no
// error, though client-go and controller-runtime report it as one, and would set off an alert at each restart.
func NewLog(ctx context.Context, to io.Writer, verbosity int) logr.Logger {
	handler := slog.NewJSONHandler(to, &slog.HandlerOptions{Level: slog.Level(-verbosity)})
	return logr.FromSlogHandler(shutdownLogFilter{handler, ctx.Err})
}

// shutdownLogFilter lowers the errors that follow from an orderly stop to information.
type shutdownLogFilter struct {
	slog.Handler

	stopped func() error
}

func (h shutdownLogFilter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError && h.stopped() != nil {
		for attr := range record.Attrs {
			if err, ok := attr.Value.Any().(error); ok && followsFromStop(err) {
				record.Level = slog.LevelInfo
			}
		}
	}
	return h.Handler.Handle(ctx, record)
}

func (h shutdownLogFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return shutdownLogFilter{h.Handler.WithAttrs(attrs), h.stopped}
}

func (h shutdownLogFilter) WithGroup(name string) slog.Handler {
	return shutdownLogFilter{h.Handler.WithGroup(name), h.stopped}
}

// followsFromStop knows a request that was cut short, and the release of the lease, which the manager calls its loss.
func followsFromStop(err error) bool {
	return errors.Is(err, context.Canceled) || err.Error() == "leader election lost"
}
