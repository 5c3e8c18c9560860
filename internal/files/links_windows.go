package files

import "iter"

// Links yields the path. It follows no link on Windows, where installers make none.
func Links(path string) iter.Seq[string] { return func(yield func(string) bool) { yield(path) } }
