package dynlib

// CanBindLazily is false, because on Windows delay-loading is chosen when a library is linked.
const CanBindLazily = false

// OpenLazily is Open.
func OpenLazily(name string) (Library, error) { return Open(name) }
