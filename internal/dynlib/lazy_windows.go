package dynlib

// CanBindLazily is false: on Windows only a library's own build can put off binding.
const CanBindLazily = false

// OpenLazily is Open.
func OpenLazily(name string) (Library, error) { return Open(name) }
