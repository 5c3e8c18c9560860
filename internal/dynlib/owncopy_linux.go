package dynlib

import (
	"cmp"
	"path/filepath"
	"strings"

	"clmux/internal/elfimage"
	"clmux/internal/files"
)

// ProgramsCopy returns the file that the program's RPATH gives for a bare name, or "". Another program may get another file.
func ProgramsCopy(name string) string {
	if strings.Contains(name, "/") {
		return ""
	}
	header, _ := findModule(programAddress())
	program, _ := elfimage.FromMemory(header)
	rpath := program.RPath()
	if rpath == "" {
		return ""
	}
	executable, _ := files.ReadLink("/proc/self/exe")
	for folder := range strings.SplitSeq(strings.ReplaceAll(rpath, "${ORIGIN}", "$ORIGIN"), ":") {
		path, _ := files.Absolute(cmp.Or(strings.ReplaceAll(folder, "$ORIGIN", filepath.Dir(executable)), ".") + "/" + name)
		if files.KindOf(path) == files.Regular {
			return path
		}
	}
	return ""
}
