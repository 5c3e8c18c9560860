package godebug

// Value is always the default: the host's GODEBUG must not affect the library.
func (s *Setting) Value() string { return "" }
