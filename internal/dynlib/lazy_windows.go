package dynlib

// OpenLazily is Open: on Windows only a library's own build can put off binding.
func OpenLazily(name string) (Library, error) { return Open(name) }
