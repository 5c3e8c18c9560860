package timeline

import "clmux/internal/tracefile"

// recent is a map of bounded size. It keeps at least the tracefile.MaxPending entries that were last set or read.
type recent[K comparable, V any] struct{ newer, older map[K]V }

func (r *recent[K, V]) set(key K, value V) {
	if r.newer == nil || len(r.newer) > tracefile.MaxPending {
		r.newer, r.older = map[K]V{}, r.newer
	}
	r.newer[key] = value
}

// get returns the zero value for a key that is absent.
func (r *recent[K, V]) get(key K) V {
	value, found := r.newer[key]
	if !found {
		if value, found = r.older[key]; found {
			r.set(key, value)
		}
	}
	return value
}

func (r *recent[K, V]) delete(key K) {
	delete(r.newer, key)
	delete(r.older, key)
}

// take deletes an entry, and returns it as get does.
func (r *recent[K, V]) take(key K) V {
	value, found := r.newer[key]
	if !found {
		value = r.older[key]
	}
	r.delete(key)
	return value
}
