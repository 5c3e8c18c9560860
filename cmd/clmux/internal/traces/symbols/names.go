package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

type symbol struct {
	name       string
	start, end uint64
}

func symbolAt(symbols []symbol, address uint64) string {
	for _, s := range symbols {
		if s.start <= address && address < s.end {
			return s.name
		}
	}
	return ""
}

// isMangled reports whether a name is mangled as by C++ or Rust.
func isMangled(name string) bool {
	return strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "_R")
}

// decoration matches the marks of fastcall and stdcall, symbol versions, and the suffixes of a compiler's clones.
var decoration = regexp.MustCompile(`^@|@.*|(\.cold|\.(cold|constprop|isra|llvm|lto_priv|part)\.\d+)+$`)

// readable strips a symbol's decoration and demangles it.
func readable(name string) string {
	name = decoration.ReplaceAllString(name, "")
	ignorePanic(func() {
		// MaxLength bounds the result, since a short mangled name can expand exponentially.
		name = demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams, demangle.NoABITags, demangle.MaxLength(12))
	})
	return name
}
