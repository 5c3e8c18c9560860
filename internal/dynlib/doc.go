// Package dynlib loads shared libraries, says why one does not load, and finds
// the loaded module that holds an address.
package dynlib
