package godebug

// Value is always the default: the host's GODEBUG is not for us.
func (s *Setting) Value() string { return "" }
