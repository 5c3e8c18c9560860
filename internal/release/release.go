// Package release names this release.
package release

// Version is the release's number. The Makefile reads it from this line.
const Version = "0.2.0"
