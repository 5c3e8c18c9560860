package spawn

import (
	"path/filepath"
	"runtime"
	"strings"

	"clmux/internal/files"
)

// FindTool returns the clmux tool, or "". It looks beside the library, self, then in bin under the prefix that holds
// lib, lib/TRIPLET or lib/TRIPLET/clmux. It never searches PATH.
func FindTool(self string) string {
	name := "clmux"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	if self == "" {
		return ""
	}
	// The kernel resolves each "..", so a folder reached through a link finds its real prefix.
	separator := string(filepath.Separator)
	folder := filepath.Dir(self) + separator
	candidates := []string{folder + name}
	for depth, rest := 1, filepath.Dir(self); depth <= 3; depth, rest = depth+1, filepath.Dir(rest) {
		if strings.HasPrefix(filepath.Base(rest), "lib") {
			candidates = append(candidates, folder+strings.Repeat(".."+separator, depth)+"bin"+separator+name)
		}
	}
	for _, candidate := range candidates {
		if files.KindOf(candidate) == files.Regular {
			return candidate
		}
	}
	return ""
}
