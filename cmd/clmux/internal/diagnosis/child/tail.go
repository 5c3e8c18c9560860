package child

import (
	"io"
	"sync"
	"time"
)

const tailSize = 4 << 10

// tail keeps the last tailSize bytes of a stream, so memory stays bounded however much a driver prints.
type tail struct {
	mutex sync.Mutex
	bytes []byte
	ended chan struct{}
}

func keepTail(stream io.ReadCloser) *tail {
	t := &tail{ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		defer stream.Close()
		_, _ = io.Copy(t, stream) // What was read before a failure is still worth showing.
	}()
	return t
}

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.bytes = append(t.bytes, text...)
	t.bytes = t.bytes[max(0, len(t.bytes)-tailSize):]
	return len(text), nil
}

// text returns the kept bytes, after waiting up to drainTimeout for the stream to end.
func (t *tail) text() string {
	select {
	case <-t.ended:
	case <-time.After(drainTimeout):
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.bytes)
}
