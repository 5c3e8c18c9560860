package godebug

// The host's GODEBUG is not for us: every setting has its default.

func init() {}

func (s *Setting) Value() string { return "" }
