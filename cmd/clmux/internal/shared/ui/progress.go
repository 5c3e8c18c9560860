package ui

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"clmux/internal/diag"
)

const clearLine = "\r\x1b[K"

// Progress shows on one line of a terminal what the tool is waiting for.
// Work that ends before the first tick shows nothing.
type Progress struct {
	mutex       sync.Mutex
	text        string
	done, total int
	stop        func()
}

// NewProgress starts showing progress on a stream, if it is a terminal.
func NewProgress(stream *os.File) *Progress {
	p := &Progress{stop: func() {}}
	if width, capable := terminal(stream); capable {
		stopping, stopped := make(chan struct{}), make(chan struct{})
		p.stop = sync.OnceFunc(func() {
			close(stopping)
			<-stopped
		})
		go func() {
			defer close(stopped)
			p.draw(stream, width, stopping)
		}()
	}
	return p
}

func (p *Progress) draw(stream *os.File, width int, stopping <-chan struct{}) {
	ticker := time.NewTicker(150 * time.Millisecond)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-stopping:
			if frame > 0 {
				fmt.Fprint(stream, clearLine)
			}
			return
		case <-ticker.C:
			line := string(`|/-\`[frame%4]) + " " + p.describe()
			if width > 0 {
				line = runewidth.Truncate(line, width-1, "...")
			}
			fmt.Fprint(stream, clearLine, line)
		}
	}
}

func (p *Progress) describe() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.total < 2 {
		return p.text
	}
	return fmt.Sprintf("%s (%d of %d done)", p.text, p.done, p.total)
}

// Begin sets the description of the current task, and the number of parts that it has.
func (p *Progress) Begin(text string, parts int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.text, p.done, p.total = diag.Escape(text), 0, parts
}

// Advance counts one part as done.
func (p *Progress) Advance() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done++
}

// Stop clears the line.
func (p *Progress) Stop() { p.stop() }
