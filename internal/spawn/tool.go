package spawn

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"clmux/internal/files"
)

// FindTool returns the clmux tool that goes with the shared library self, or else the one that the settings name.
// It never searches PATH. self is "" where clmux is built in, since a program's folder may be anyone's to write.
func FindTool(self, named string) (string, error) {
	switch tool := cmp.Or(toolOf(self), named); {
	case tool != "":
		return tool, nil
	case self == "":
		return "", errors.New("CLMUX_TOOL must name the clmux tool, since the loader has no folder of its own")
	default:
		return "", errors.New("the clmux tool is neither beside " + self + " nor in its prefix")
	}
}

// toolOf looks beside the library, then in bin under the prefix that holds lib, lib/TRIPLET or lib/TRIPLET/clmux.
func toolOf(self string) string {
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
