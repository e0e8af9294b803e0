package output

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	// quietFor keeps quick work from flickering.
	quietFor  = 300 * time.Millisecond
	redraw    = 100 * time.Millisecond
	clearLine = "\r\x1b[K"
)

// Progress is a line on a terminal that says what is going on. Anywhere else it writes nothing.
type Progress struct {
	label atomic.Pointer[string]
	// Stop removes the line. Call it before writing anything else; calling it again does nothing.
	Stop func()
}

// StartProgress shows a label on w until Stop.
func StartProgress(w io.Writer, label string) *Progress {
	p := &Progress{Stop: func() {}}
	p.label.Store(&label)
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return p
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return p
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		p.draw(w, width, stop)
	}()
	p.Stop = sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
	return p
}

// Set changes the label. Any goroutine may call it.
func (p *Progress) Set(format string, args ...any) { p.label.Store(new(fmt.Sprintf(format, args...))) }

func (p *Progress) draw(w io.Writer, width int, stop <-chan struct{}) {
	if width < 2 { // The terminal does not know its size.
		width = 80
	}
	start := time.Now()
	for frame, wait := 0, quietFor; ; frame, wait = frame+1, redraw {
		select {
		case <-stop:
			if frame > 0 {
				_, _ = io.WriteString(w, clearLine)
			}
			return
		case <-time.After(wait):
			line := fmt.Sprintf("%c %s (%.0fs)", `|/-\`[frame%4], Safe(*p.label.Load()), time.Since(start).Seconds())
			// A line that wraps could not be cleared.
			_, _ = fmt.Fprintf(w, "%s%.*s", clearLine, width-1, line)
		}
	}
}

// IsTerminal reports whether input comes from a terminal.
func IsTerminal(r io.Reader) bool {
	file, isFile := r.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
