package observe

import "sync/atomic"

// threadSet stands in for a thread-local flag, since the library has no thread-local storage.
type threadSet struct {
	// used is how many of the entries have ever been.
	used    atomic.Uint32
	entries [256]threadEntry
}

type threadEntry struct {
	thread atomic.Uint32
	stack  atomic.Uintptr
}

// add returns nil if the set is full.
func (s *threadSet) add(thread uint32, stack uintptr) *threadEntry {
	for i := range uint32(len(s.entries)) {
		if entry := &s.entries[i]; entry.thread.Load() == 0 && entry.thread.CompareAndSwap(0, thread) {
			entry.stack.Store(stack)
			for used := s.used.Load(); used <= i && !s.used.CompareAndSwap(used, i+1); used = s.used.Load() {
				continue
			}
			return entry
		}
	}
	return nil
}

func (s *threadSet) remove(entry *threadEntry, thread uint32) {
	if entry != nil {
		entry.thread.CompareAndSwap(thread, 0)
	}
}

func (s *threadSet) find(thread uint32) *threadEntry {
	for i := range s.used.Load() {
		if s.entries[i].thread.Load() == thread {
			return &s.entries[i]
		}
	}
	return nil
}
